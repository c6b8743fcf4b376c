#!/usr/bin/env bash
# Runs tests on Deno's Windows build under Wine, against the bundle, with no network.
#   deno task test:windows [DENO TEST ARGUMENTS]
# Needs root on Debian. The first run puts Debian 13's Wine 10 in a cache folder (1.4 GB),
# because Debian 12's Wine 8 cannot start V8.
set -euo pipefail
cd "$(dirname "$0")/.."

cache=${XDG_CACHE_HOME:-$HOME/.cache}
system=$cache/personal-mcp-wine
version=$(deno eval 'console.log(Deno.version.deno)')
modules=${DENO_DIR:-$cache/deno}

install_wine() {
  apt-get update -qq
  apt-get install -y -qq debootstrap bubblewrap
  local mirror
  # shellcheck disable=SC2016 # apt expands it
  mirror=$(apt-get indextargets --format '$(REPO_URI)' | awk '!/security/ && !seen++')
  debootstrap --variant=minbase --include=wine,wine64 trixie "$system" "$mirror"
  touch "$system/.ready"
}

install_windows_deno() {
  local folder=$system/opt/deno-$version
  mkdir -p "$folder"
  tar -xf "$folder/$(npm pack --silent --pack-destination "$folder" "@deno/win32-x64@$version")" \
    -C "$folder" --strip-components=1
}

in_system() {
  bwrap --unshare-net --unshare-pid --die-with-parent --clearenv \
    --bind "$system" / --dev /dev --proc /proc --tmpfs /tmp \
    --bind "$modules" /deno-dir --ro-bind "$PWD" /project --chdir /project \
    --setenv PATH /usr/bin:/bin --setenv HOME /root --setenv LANG C.UTF-8 --setenv XDG_RUNTIME_DIR /tmp \
    --setenv WINEPREFIX /opt/windows --setenv WINEDEBUG -all --setenv NO_COLOR 1 \
    --setenv DENO_DIR 'Z:\deno-dir' --setenv PERSONAL_MCP_BIN 'Z:\project\dist\main.js' "$@"
}

create_windows() {
  # Wine saves its new registry only when its server ends by itself.
  in_system sh -c 'wineboot --init && wineserver --wait'
  # Its PowerShell does nothing and reports success, which is worse than none.
  rm -r "$system/opt/windows/drive_c/windows/system32/WindowsPowerShell"
  touch "$system/opt/windows/.ready"
}

deno install --quiet --os win32 --arch x64
deno task --quiet build
[[ -e $system/.ready ]] || install_wine
[[ -e $system/opt/deno-$version/deno.exe ]] || install_windows_deno
[[ -e $system/opt/windows/.ready ]] || create_windows

in_system wine "/opt/deno-$version/deno.exe" test --allow-all --no-check --cached-only "${@:-tests/}"
