#!/usr/bin/env bash
# Build lmplz, build_binary and the Python module from KenLM's source distribution.
# Runs inside the activated environment; KenLM's makers publish no binaries.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

python -m pip download -q --no-deps --no-build-isolation --require-hashes \
  -r "$(dirname "$0")/kenlm.txt" -d "$scratch"
tar xzf "$scratch"/kenlm-*.tar.gz -C "$scratch"
source=$(echo "$scratch"/kenlm-*/)

# Current Boost has no `system` library, and we build none of KenLM's own tests.
sed -i.bak -e '/^  system$/d' -e '/^  unit_test_framework$/d' "$source/CMakeLists.txt"
# Without the DISABLE flags CMake mixes the host's compression headers into the build.
cmake -S "$source" -B "$scratch/build" -DCMAKE_PREFIX_PATH="$CONDA_PREFIX" \
  -DCMAKE_POLICY_DEFAULT_CMP0167=NEW -DKENLM_MAX_ORDER=10 -DENABLE_INTERPOLATE=OFF \
  -DCMAKE_DISABLE_FIND_PACKAGE_{ZLIB,BZip2,LibLZMA}=ON
cmake --build "$scratch/build" -j2 --target lmplz build_binary
cp "$scratch"/build/bin/{lmplz,build_binary} "$CONDA_PREFIX/bin/"
MAX_ORDER=10 python -m pip install -q --no-deps --no-build-isolation --no-cache-dir "$source"
