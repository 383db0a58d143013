# The ravel command. It is linked with the static libraries, so that it runs from anywhere.
find_library(EDIT_LIBRARY edit REQUIRED)
find_path(EDIT_INCLUDE_DIR histedit.h REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(ravel_cli ${sources})
set_target_properties(ravel_cli PROPERTIES OUTPUT_NAME ravel)
target_include_directories(ravel_cli PRIVATE ${EDIT_INCLUDE_DIR})
target_link_libraries(ravel_cli PRIVATE ravel_emit ravel_io_static ${EDIT_LIBRARY} m)
