# Cross-compiles for macOS on Arm with zig.
include(${CMAKE_CURRENT_LIST_DIR}/zig-apple.cmake)
set(CMAKE_C_COMPILER ${ZIG} cc -target aarch64-macos)
