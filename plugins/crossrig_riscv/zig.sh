# Clang from Zig's wheel. Programs are static, on musl: no Debian package has a C library for rv32 Linux.
# shellcheck disable=SC2016,SC2034,SC2153
if [ "$CROSSRIG_ARCH" = riscv32 ]; then
  # No vectors, since Zig crashes building its own libraries for zve32f.
  crossrig_flags="-mcpu=baseline_rv32"
else
  export CROSSRIG_SYSROOT=/usr/riscv64-linux-gnu
  [ "${CROSSRIG_LIBC-}" = glibc ] && CROSSRIG_TRIPLE=riscv64-linux-gnu
  # As with GNU's linker, a version script may name a symbol that is not there. zlib's does.
  crossrig_flags="-mcpu=baseline_rv64+v -Wl,--undefined-version"
fi
# As models are linked, or Zig would build another copy of its libraries. A later -g undoes -s.
crossrig_flags="-target $CROSSRIG_TRIPLE $crossrig_flags -O2 -s"
CROSSRIG_CC="python -m ziglang cc $crossrig_flags"
CROSSRIG_CXX="python -m ziglang c++ $crossrig_flags"
CROSSRIG_AR="python -m ziglang ar"
# Its linker has no need of -rpath-link, and warns of it.
crossrig_before='for word; do shift; case $word in -Wl,-rpath-link,*) ;; *) set -- "$@" "$word" ;; esac; done'
# Meson asks these two. Zig cannot tell the language of standard input, and names its LLD "zig ld", which Meson before 1.6 refuses.
crossrig_before=$crossrig_before'
case ${CROSSRIG_MESON_SETUP:+$*} in -Wl,--version*) exec python -m ziglang ld.lld --version ;; "-E -dM -"*) set -- -xc "$@" ;; esac'
