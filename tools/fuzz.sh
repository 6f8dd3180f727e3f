#!/usr/bin/env bash
# fuzz.sh SECONDS: runs the reader's libFuzzer target under ASan and UBSan. ./dev fuzz calls it.
set -euo pipefail
cmake --preset fuzz >build/configure-fuzz.log
cmake --build build/fuzz --parallel "$(nproc)" --target fuzz-reader
PYTHONPATH=tests python -m support.fuzz_seeds build/fuzz/corpus
build/fuzz/bin/fuzz-reader build/fuzz/corpus -max_total_time="$1" -max_len=8192 -timeout=10 -artifact_prefix=build/fuzz/
