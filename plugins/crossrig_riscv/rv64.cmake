# Static programs on musl, with Clang from Zig's wheel: no Debian package has a C library for rv32 Linux.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR riscv64)
set(CMAKE_C_COMPILER python -m ziglang cc -target riscv64-linux-musl -mcpu=baseline_rv64+v)
set(CMAKE_CXX_COMPILER python -m ziglang c++ -target riscv64-linux-musl -mcpu=baseline_rv64+v)
# As models are linked, or Zig would build another copy of its libraries. A later -g undoes -s.
set(CMAKE_C_FLAGS_INIT "-O2 -s")
set(CMAKE_CXX_FLAGS_INIT "-O2 -s")
set(CMAKE_EXE_LINKER_FLAGS_INIT -static)
set(CMAKE_LINK_DEPENDS_USE_LINKER OFF)
