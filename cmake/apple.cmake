# Cross-compiles for Apple's Arm CPUs with zig, which must be on the PATH. ZIG_TARGET is aarch64-macos or aarch64-ios.
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_PROCESSOR arm64)
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ZIG_TARGET)
find_program(ZIG zig REQUIRED)
set(CMAKE_C_COMPILER ${ZIG} cc -target ${ZIG_TARGET})
set(CMAKE_C_ARCHIVE_CREATE "${ZIG} ar qc <TARGET> <OBJECTS>")
set(CMAKE_C_ARCHIVE_FINISH "${ZIG} ranlib <TARGET>")
set(CMAKE_INSTALL_NAME_TOOL true) # zig has none, so what is built already has its installed name
set(CMAKE_BUILD_WITH_INSTALL_NAME_DIR ON)

# zig has no SDK for iOS. The headers that it has for macOS serve both, but a program can be linked only for macOS.
if(ZIG_TARGET MATCHES "ios")
  file(REAL_PATH ${ZIG} real_zig)
  cmake_path(GET real_zig PARENT_PATH zig_folder)
  set(CMAKE_C_FLAGS_INIT "-isystem ${zig_folder}/lib/libc/include/any-darwin-any")
  set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
endif()
