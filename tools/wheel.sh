#!/usr/bin/env bash
# Builds a wheel into dist/, for the python3 on the PATH. Options go to pip.
set -euo pipefail
cd "$(dirname "$0")/.."
exec python3 -m pip wheel --no-deps --wheel-dir dist "$@" .
