# Static programs on musl, with Clang from Zig's wheel: no Debian package has a C library for rv32 Linux.
# They have no vectors, since Zig crashes building its own libraries for zve32f.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR riscv32)
set(CMAKE_C_COMPILER python -m ziglang cc -target riscv32-linux-musl -mcpu=baseline_rv32)
set(CMAKE_CXX_COMPILER python -m ziglang c++ -target riscv32-linux-musl -mcpu=baseline_rv32)
# Without a level, Zig adds a sanitizer, and builds another copy of its libraries.
set(CMAKE_C_FLAGS_INIT -O2)
set(CMAKE_CXX_FLAGS_INIT -O2)
set(CMAKE_EXE_LINKER_FLAGS_INIT -static)
# Stripped and unstripped programs need a copy each too. Models are stripped.
set(CMAKE_EXE_LINKER_FLAGS_RELEASE_INIT -s)
set(CMAKE_TRY_COMPILE_CONFIGURATION Release)
set(CMAKE_LINK_DEPENDS_USE_LINKER OFF)
