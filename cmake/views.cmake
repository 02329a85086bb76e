# The everyday commands, and the two views that `roster` hands over to.
layer(everyday everyday cli)
target_link_libraries(roster everyday)

pkg_check_modules(ncursesw REQUIRED ncursesw)
layer(top top everyday ${ncursesw_LINK_LIBRARIES}) # its flags would define _XOPEN_SOURCE
program(roster-top top top)

pkg_check_modules(libevent_extra REQUIRED IMPORTED_TARGET libevent_extra)
layer(web web PkgConfig::libevent_extra everyday)
program(roster-web web web)
file(GLOB page_files CONFIGURE_DEPENDS src/web/page/*)
set_source_files_properties(src/web/assets.c PROPERTIES OBJECT_DEPENDS "${page_files}"
                            COMPILE_DEFINITIONS PAGE_FOLDER="${CMAKE_SOURCE_DIR}/src/web/page")
