#!/usr/bin/env bash
# Runs tests against the bundle as a user who is not root, since root passes every permission check.
# Usage: deno task test:unprivileged [ARGUMENTS OF deno test]
set -euo pipefail
cd "$(dirname "$0")/.."
(($# > 0)) || set -- tests/files tests/changes
tests=(deno test --allow-all --no-check --parallel "$@")
((EUID == 0)) || PERSONAL_MCP_BIN=$PWD/dist/main.js exec "${tests[@]}"

# Root's home is closed to others, and may hold the project, Deno and its packages.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
chmod 755 "$work"
share() { cp -al "$1" "$2" 2>/dev/null || { rm -rf "$2" && cp -a "$1" "$2"; }; }
mkdir "$work"/{bin,home,cache,project}
share "$(deno eval 'console.log(Deno.execPath())')" "$work/bin/deno"
share "$(deno info --json | deno eval 'console.log((await new Response(Deno.stdin.readable).json()).npmCache)')" "$work/cache/npm"
cp -a -- * "$work/project"
chown nobody "$work"/{home,cache}

cd "$work/project"
setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups \
  env HOME="$work/home" DENO_DIR="$work/cache" PATH="$work/bin:/usr/local/bin:/usr/bin:/bin" \
  PERSONAL_MCP_BIN="$work/project/dist/main.js" "${tests[@]}"
