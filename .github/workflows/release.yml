# Tests on three systems, compiles, tests each real binary on its own system, and only then publishes.
name: Test and release

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - run: deno task check
        if: runner.os == 'Linux'
      - run: deno task test
      - run: deno task test --slow

  binary:
    needs: test
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: linux-x64, runner: ubuntu-24.04 }
          - { target: linux-arm64, runner: ubuntu-24.04-arm }
          - { target: darwin-x64, runner: macos-15-intel }
          - { target: darwin-arm64, runner: macos-15 }
          - { target: win32-x64, runner: windows-2025, suffix: .exe }
          - { target: win32-arm64, runner: windows-11-arm, suffix: .exe }
    env:
      PERSONAL_MCP_BIN: ${{ github.workspace }}/release/personal-mcp-${{ matrix.target }}${{ matrix.suffix }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - run: deno task compile --target ${{ matrix.target }}
      - run: '"$PERSONAL_MCP_BIN" doctor --self-test'
      - run: deno task test
      - uses: actions/upload-artifact@v4
        with:
          name: binary-${{ matrix.target }}
          path: release/personal-mcp-*
          if-no-files-found: error

  package:
    needs: binary
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - run: bash scripts/test_release.sh
      - uses: actions/download-artifact@v5
        with:
          pattern: binary-*
          path: release
          merge-multiple: true
      - run: deno task package
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: release/
          if-no-files-found: error

  publish:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: package
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: release
      - name: Check the tag against the version, and the files against their checksums
        run: |
          test -f "personal-mcp-${GITHUB_REF_NAME#v}.tgz"
          sha256sum --check SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes ./*
        env:
          GH_TOKEN: ${{ github.token }}
