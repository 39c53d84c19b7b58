# The compilers are the wrappers for zig.sh's commands: a project's scripts may call one without its arguments.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR riscv32)
if(DEFINED ENV{CROSSRIG_CC})
  set(CMAKE_C_COMPILER "$ENV{CROSSRIG_CC}")
  set(CMAKE_CXX_COMPILER "$ENV{CROSSRIG_CXX}")
endif()
set(CMAKE_EXE_LINKER_FLAGS_INIT -static)
set(CMAKE_LINK_DEPENDS_USE_LINKER OFF)
