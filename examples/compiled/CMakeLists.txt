# cmake -S . -B build && cmake --build build && build/watch
cmake_minimum_required(VERSION 3.21)
project(watch C)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

# With Ravel installed, find_package(ravel REQUIRED) gives the same function.
include(../../cmake/ravel-compile.cmake)

add_executable(watch watch.c)
ravel_compile(watch motion.rv "before=u8[240,320,3]" "after=u8[240,320,3]" threshold=20)
