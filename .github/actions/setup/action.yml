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
        sudo apt-get install -y acl attr bubblewrap openssh-server tmux xdotool xvfb zenity zip zsh
        # Ubuntu 24.04 otherwise keeps bubblewrap from making a user namespace.
        sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
