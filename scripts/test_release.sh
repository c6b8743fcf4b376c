#!/usr/bin/env bash
# Checks the bundle, the compile step and the packages. Needs Linux, npm and bubblewrap.
set -euo pipefail
cd "$(dirname "$0")/.."

deno task --quiet build
deno test --allow-all --no-check tests/release/*_check.ts
