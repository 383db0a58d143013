# What macos.cmake and ios.cmake share. zig must be on the PATH.
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_PROCESSOR arm64)
find_program(ZIG zig REQUIRED)
set(CMAKE_C_ARCHIVE_CREATE "${ZIG} ar qc <TARGET> <OBJECTS>")
set(CMAKE_C_ARCHIVE_FINISH "${ZIG} ranlib <TARGET>")
set(CMAKE_INSTALL_NAME_TOOL true) # zig has none, so what is built already has its installed name
set(CMAKE_BUILD_WITH_INSTALL_NAME_DIR ON)
