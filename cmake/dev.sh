#!/usr/bin/env bash
# Sets up a Debian machine for graft, then builds and runs it.
#
#   cmake/dev.sh demo    runs the five passes on a small model
#   cmake/dev.sh build   builds the library and the commands, in build/
#   cmake/dev.sh test    builds and runs the tests
#   cmake/dev.sh bench   builds and runs the benchmarks; further arguments go to Google Benchmark
#   cmake/dev.sh install-packages NAME...
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

library_packages=(g++ cmake ninja-build ccache libabsl-dev libprotobuf-dev protobuf-compiler
  libleveldb-dev libsnappy-dev libisal-dev libcli11-dev rapidjson-dev)
compiler_packages=(llvm-19-dev)
test_packages=(libgtest-dev libgmock-dev libbenchmark-dev qemu-user gcc-aarch64-linux-gnu
  libc6-dev-arm64-cross)

install_packages() {
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

configure() {
  # A build folder that exists keeps its generator.
  CMAKE_GENERATOR=Ninja cmake -S . -B build --log-level=WARNING "$@"
}

build() {
  cmake --build build --parallel "$(nproc)" "$@"
}

demo() {
  local model=docs/examples/classifier.pbtxt
  local flags=(--config docs/examples/classifier.config.pbtxt --unsupported-ops "Erf,_Arg,_Retval")
  show opt "$model" "${flags[@]}" --passes init-graph,rearrange-args,refine-shapes,const-analysis,segment
  show explain const "$model" top_count "${flags[@]}"
  show explain segments "$model" "${flags[@]}"
}

show() {
  printf '\n$ graft %s\n' "$*"
  build/bin/graft "$@"
}

case ${1:-} in
  demo)
    install_packages "${library_packages[@]}"
    configure
    build --target graft
    demo
    ;;
  build)
    install_packages "${library_packages[@]}" "${compiler_packages[@]}"
    configure
    build
    ;;
  test)
    install_packages "${library_packages[@]}" "${compiler_packages[@]}" "${test_packages[@]}"
    configure -DGRAFT_BUILD_TESTS=ON -DGRAFT_BUILD_BENCHMARKS=ON -DGRAFT_WARNINGS_AS_ERRORS=ON
    build
    ctest --test-dir build --parallel "$(nproc)" --output-on-failure
    ;;
  bench)
    install_packages "${library_packages[@]}" "${compiler_packages[@]}" libbenchmark-dev
    configure -DGRAFT_BUILD_BENCHMARKS=ON
    build --target graft_bench
    build/bin/graft_bench "${@:2}"
    ;;
  install-packages)
    install_packages "${@:2}"
    ;;
  *)
    sed -n '2,/^set /s/^# \?//p' cmake/dev.sh >&2
    exit 2
    ;;
esac
