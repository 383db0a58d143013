# libravel-io, shared (ravel::io) and static (ravel::io_static). It links only to libravel's public names.
find_package(PNG REQUIRED)
find_package(JPEG REQUIRED)
find_library(ZIP_LIBRARY zip REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
find_library(EXIF_LIBRARY exif REQUIRED)
find_library(SNDFILE_LIBRARY sndfile REQUIRED)
find_path(ZIP_INCLUDE_DIR zip.h REQUIRED)
find_path(CSV_INCLUDE_DIR csv.h REQUIRED)
find_path(EXIF_INCLUDE_DIR libexif/exif-data.h REQUIRED)
find_path(SNDFILE_INCLUDE_DIR sndfile.h REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(ravel_io_objects OBJECT ${sources})
target_include_directories(ravel_io_objects PRIVATE ${PROJECT_SOURCE_DIR}/include .. ${PNG_INCLUDE_DIRS}
                                                    ${JPEG_INCLUDE_DIRS} ${ZIP_INCLUDE_DIR} ${CSV_INCLUDE_DIR}
                                                    ${EXIF_INCLUDE_DIR} ${SNDFILE_INCLUDE_DIR})

# The shared libravel hides its scanners, so the shared libravel-io has its own copy.
add_library(ravel_io SHARED $<TARGET_OBJECTS:ravel_io_objects> ../text/scan_number.c ../text/scan_string.c
                            ../base/powers.c)
target_include_directories(ravel_io PRIVATE ..)
target_link_libraries(ravel_io PUBLIC ravel)
set_target_properties(ravel_io PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${ravel_abi} EXPORT_NAME io)

add_library(ravel_io_static STATIC $<TARGET_OBJECTS:ravel_io_objects>)
target_link_libraries(ravel_io_static PUBLIC ravel_static)
set_target_properties(ravel_io_static PROPERTIES EXPORT_NAME io_static)

foreach(library ravel_io ravel_io_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME ravel-io)
  target_link_libraries(${library} PRIVATE ${PNG_LIBRARIES} ${JPEG_LIBRARIES} ${ZIP_LIBRARY} ${CSV_LIBRARY}
                                           ${EXIF_LIBRARY} ${SNDFILE_LIBRARY} Threads::Threads m)
endforeach()
add_library(ravel::io ALIAS ravel_io)
add_library(ravel::io_static ALIAS ravel_io_static)
