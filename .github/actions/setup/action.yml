name: Set up
description: Installs Deno, the locked dependencies and the programs that the tests use

runs:
  using: composite
  steps:
    - uses: denoland/setup-deno@v2
      with:
        deno-version: 2.9.6
    - run: deno install
      shell: bash
    - if: runner.os == 'Linux'
      shell: bash
      run: |
        sudo apt-get update
        # The list is that of .ci/run, less the browsers.
        sed -n 's/^packages=(\(.*\))$/\1/p' .ci/run | tr ' ' '\n' | grep -vx -e chromium -e firefox-esr |
          xargs sudo apt-get install -y --no-install-recommends
        # Ubuntu 24.04 otherwise keeps bubblewrap from making a user namespace.
        sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
        # Ubuntu's browsers are Snaps, and its arm64 runner has no Chrome. Playwright builds Chromium for both.
        deno run --allow-all playwright-core install --with-deps --no-shell chromium
        sudo ln -sf "$(deno eval 'import { chromium } from "playwright-core"; console.log(chromium.executablePath())')" /usr/local/bin/chromium
    - if: runner.os == 'macOS'
      shell: bash
      # The tests use GNU's form of sed -i.
      run: |
        brew install gnu-sed
        echo "$(brew --prefix gnu-sed)/libexec/gnubin" >> "$GITHUB_PATH"
