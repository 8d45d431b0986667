#!/usr/bin/env bash
# Uses graft as another project would, outside the checkout: from the CPack archive of a finished
# build, through pkg-config, and through FetchContent from the last commit.
#
#   test/consumer/check.sh BUILD_FOLDER [MODEL CONFIG]
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=$(realpath "$1")
model=$(realpath "${2:-$root/docs/examples/classifier.pbtxt}")
config=$(realpath "${3:-$root/docs/examples/classifier.config.pbtxt}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

fail() {
  echo "consumer: $*" >&2
  exit 1
}

build_and_run() {
  cmake -S source -B "$1" -G Ninja --log-level=WARNING "${@:2}"
  cmake --build "$1" --parallel "$(nproc)"
  "$1/five_passes" "$model" "$config" | grep ' segments$'
  "$1/own_ops" | grep '^shader 1'
}

mkdir source prefix
cp "$root"/test/consumer/CMakeLists.txt "$root"/docs/examples/{five_passes,own_ops,fusion_pass}.cc source

echo "== installed"
cpack --config "$build/CPackConfig.cmake" -B archive >/dev/null
tar -xzf archive/graft-*.tar.gz -C prefix --strip-components=1
prefix/bin/graft --version
build_and_run installed -DCMAKE_PREFIX_PATH="$work/prefix"

# Abseil and protobuf are shared libraries here, so this is what graft adds.
strip installed/five_passes
size=$(stat -c %s installed/five_passes)
echo "the loader and five passes: $size bytes"
((size < 3000000)) || fail "that is not under 3 MB"
nm -C installed/own_ops >symbols
if grep -E 'google::protobuf|shape_functions' symbols; then
  fail "a user of the IR and segmentation links protobuf or shape functions"
fi

echo "== pkg-config"
pc_file=$(find prefix -name graft.pc)
read -ra flags < <(PKG_CONFIG_PATH=$(dirname "$pc_file") pkg-config --cflags --libs graft)
c++ -std=c++20 source/five_passes.cc "${flags[@]}" -o by_pkg_config
./by_pkg_config "$model" "$config" | grep ' segments$'

echo "== FetchContent"
build_and_run fetched -DGRAFT_GIT_URL="file://$root" -DGRAFT_GIT_TAG="$(git -C "$root" rev-parse HEAD)"
