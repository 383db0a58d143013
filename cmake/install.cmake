# What `cmake --install` puts in place, and the packages that CPack makes of it. Nothing installed names its own prefix,
# so the tree can be moved.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/ravel)
set(pkgconfig_dir ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH pkgconfig_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})

function(install_pkgconfig name)
  configure_file(cmake/${name}.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${pkgconfig_dir})
endfunction()

install(TARGETS ravel ravel_static EXPORT ravel)
install(DIRECTORY include/ravel TYPE INCLUDE PATTERN io.h EXCLUDE)
install_pkgconfig(ravel)

if(RAVEL_TOOLS)
  set_target_properties(ravel_io PROPERTIES INSTALL_RPATH "$ORIGIN")
  install(TARGETS ravel_io EXPORT ravel)
  install(TARGETS ravel_io_static ravel_cli)
  install(FILES include/ravel/io.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/ravel)
  install(FILES cli/ravel.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES cli/ravel.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME ravel)
  install_pkgconfig(ravel-io)
endif()
install(FILES CHANGELOG.md TYPE DOC)

install(EXPORT ravel NAMESPACE ravel:: FILE ravel-targets.cmake DESTINATION ${package_dir})
write_basic_package_version_file(ravel-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/ravel-compile.cmake DESTINATION ${package_dir})
install(FILES cmake/ravel-config.cmake ${PROJECT_BINARY_DIR}/ravel-config-version.cmake DESTINATION ${package_dir})

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The Ravel project")
set(CPACK_PACKAGE_DESCRIPTION "The library, its headers, and the ravel command for inspecting and converting tensors.")
set(CPACK_PACKAGE_FILE_NAME ravel-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION math)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
include(CPack)
