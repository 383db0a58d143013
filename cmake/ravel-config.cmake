# find_package(ravel) gives ravel::ravel, ravel::static and, if it was built, ravel::io; and ravel_compile.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/ravel-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/ravel-compile.cmake)
