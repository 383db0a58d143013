# Cross-compiles for iOS with zig, which has no SDK for it. Its Darwin headers serve every Apple system, but its list of
# the system's functions is macOS's, which is relabelled here. zig passes over a second library of the same name, so the
# copy goes by the alias.
include(${CMAKE_CURRENT_LIST_DIR}/zig-apple.cmake)
execute_process(COMMAND ${ZIG} env WORKING_DIRECTORY / OUTPUT_VARIABLE zig_settings COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCH "lib_dir[\" :=]+([^\"]+)" zig_settings "${zig_settings}")
get_filename_component(zig_libc "${CMAKE_MATCH_1}/libc" ABSOLUTE BASE_DIR /)
set(CMAKE_C_COMPILER ${ZIG} cc -target aarch64-ios)
set(CMAKE_C_STANDARD_INCLUDE_DIRECTORIES "${zig_libc}/include/any-darwin-any")

file(READ "${zig_libc}/darwin/libSystem.tbd" system_functions)
string(REGEX REPLACE "arm64e?-macos" "arm64-ios" system_functions "${system_functions}")
string(REPLACE "libSystem.B.dylib" "libSystem.dylib" system_functions "${system_functions}")
file(WRITE "${CMAKE_BINARY_DIR}/libSystem.tbd" "${system_functions}")
set(CMAKE_EXE_LINKER_FLAGS_INIT "\"${CMAKE_BINARY_DIR}/libSystem.tbd\"")
set(CMAKE_SHARED_LINKER_FLAGS_INIT "${CMAKE_EXE_LINKER_FLAGS_INIT}")
