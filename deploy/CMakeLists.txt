# What is installed, and the Debian package.

file(GLOB manual_sources CONFIGURE_DEPENDS manual/*.c)
add_executable(shiftwork-manual ${manual_sources})
target_link_libraries(shiftwork-manual PRIVATE cli)
shiftwork_strict(shiftwork-manual)
add_custom_command(
  OUTPUT shiftwork.1.gz shiftwork.bash
  COMMAND shiftwork-manual man > shiftwork.1
  COMMAND gzip -9nf shiftwork.1
  COMMAND shiftwork-manual bash > shiftwork.bash
  DEPENDS shiftwork-manual)
add_custom_target(manual ALL DEPENDS shiftwork.1.gz shiftwork.bash)

# Rewrites the generated part of the page, in the source tree.
set(page ${PROJECT_SOURCE_DIR}/docs/commands.md)
add_custom_target(commands-page
  COMMAND sed -i "/^## Every command$/,$d" ${page}
  COMMAND shiftwork-manual markdown >> ${page}
  VERBATIM)

install(TARGETS shiftwork)
cmake_path(SET mutator_folder NORMALIZE ${CMAKE_INSTALL_BINDIR}/${SHIFTWORK_MUTATOR_DIR})
install(TARGETS shiftwork-mutator shiftwork-libfuzzer LIBRARY DESTINATION ${mutator_folder})
install(FILES ${PROJECT_BINARY_DIR}/libshiftwork-libfuzzer.a ${PROJECT_BINARY_DIR}/shiftwork-libfuzzer.o
        DESTINATION ${mutator_folder})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/shiftwork.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/shiftwork.bash RENAME shiftwork
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ../README.md TYPE DOC)
install(FILES ../LICENSE RENAME copyright TYPE DOC)
install(DIRECTORY ../docs TYPE DOC)
install(DIRECTORY systemd/ DESTINATION lib/systemd/system)
install(FILES debian/shiftwork.sysusers RENAME shiftwork.conf DESTINATION lib/sysusers.d)
install(DIRECTORY cloud-init helm DESTINATION ${CMAKE_INSTALL_DOCDIR}/deploy USE_SOURCE_PERMISSIONS)
install(DIRECTORY monitoring DESTINATION ${CMAKE_INSTALL_DOCDIR}/deploy OPTIONAL)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PACKAGE_CONTACT "The shiftwork authors" CACHE STRING "The package's Maintainer field")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Learns the length, offset and checksum fields of a campaign's inputs, and keeps
them right while a stock afl-fuzz mutates them, on one machine or many.")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_SOURCE_DIR}/debian/postinst)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Not a dependency: a coordinator needs none, and many users build their own.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "afl++ (>= 4.04c)")
include(CPack)
