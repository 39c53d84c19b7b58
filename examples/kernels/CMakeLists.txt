cmake_minimum_required(VERSION 3.21)
project(kernels C)
enable_testing()

add_library(kernels SHARED src/kernels.c)
target_include_directories(kernels PUBLIC include)
target_link_libraries(kernels PRIVATE m)

add_executable(kernels_bench bench/bench.c)
add_executable(kernels_test tests/test.c)
target_link_libraries(kernels_bench kernels)
target_link_libraries(kernels_test kernels m)

foreach(name matmul softmax large_matmul gpu_present)
  add_test(NAME ${name} COMMAND kernels_test ${name})
endforeach()
set_tests_properties(matmul softmax PROPERTIES LABELS driver=cpu)
set_tests_properties(large_matmul PROPERTIES LABELS "driver=cpu;slow")
set_tests_properties(gpu_present PROPERTIES LABELS requires-gpu)
