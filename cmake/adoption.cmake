layer(import import dialects)
target_link_libraries(cli PUBLIC import)

if(CMAKE_SKIP_RPATH) # OpenPMIx asks for one of its own
  set_property(TARGET PkgConfig::pmix PROPERTY INTERFACE_LINK_OPTIONS "")
endif()

# Manual pages and completion, from what the commands themselves say.
set(described ${CMAKE_BINARY_DIR}/share)
file(GLOB describers CONFIGURE_DEPENDS packaging/*.awk packaging/*.in)
get_directory_property(programs BUILDSYSTEM_TARGETS)
list(FILTER programs INCLUDE REGEX "^(roster|srun)")
add_custom_command(OUTPUT ${described}/roster/man/man1/roster.1
                   COMMAND ${CMAKE_SOURCE_DIR}/packaging/describe-commands ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${described}
                   DEPENDS ${programs} ${describers} packaging/describe-commands docs/configuration.md VERBATIM)
add_custom_target(manual ALL DEPENDS ${described}/roster/man/man1/roster.1)

# The programs find each other by their own directory, so they stay together, and the tree can be moved.
set(ROSTER_UNIT_DIRECTORY lib/systemd/system CACHE STRING "Where systemd's units are installed")
install(DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/ DESTINATION lib/roster/bin USE_SOURCE_PERMISSIONS
        COMPONENT roster)
install(DIRECTORY packaging/systemd/ DESTINATION ${ROSTER_UNIT_DIRECTORY} COMPONENT roster)
install(DIRECTORY docs examples DESTINATION share/doc/roster USE_SOURCE_PERMISSIONS COMPONENT roster)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/roster COMPONENT roster)
foreach(component roster dialects)
  install(DIRECTORY ${described}/${component}/links/ DESTINATION bin COMPONENT ${component})
  install(DIRECTORY ${described}/${component}/ DESTINATION share COMPONENT ${component} PATTERN links EXCLUDE)
endforeach()
