# Clang from Zig's wheel, with the flags of rv64.cmake and rv32.cmake. A shared library needs glibc, which is for rv64 only.
# shellcheck disable=SC2034
case $CROSSRIG_ARCH in
riscv32) crossrig_flags="-target riscv32-linux-musl -mcpu=baseline_rv32" ;;
*)
  export CROSSRIG_SYSROOT=/usr/riscv64-linux-gnu
  [ "${CROSSRIG_LIBC-}" = glibc ] && CROSSRIG_TRIPLE=riscv64-linux-gnu
  crossrig_flags="-target $CROSSRIG_TRIPLE -mcpu=baseline_rv64+v"
  ;;
esac
CROSSRIG_CC="python -m ziglang cc $crossrig_flags -O2 -s"
CROSSRIG_CXX="python -m ziglang c++ $crossrig_flags -O2 -s"
CROSSRIG_AR="python -m ziglang ar"
