pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(nvidia-ml SHARED doubles/nvml.c)
set_target_properties(nvidia-ml PROPERTIES SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/doubles)

file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} sim cli runner PkgConfig::cmocka)
  target_compile_definitions(${name} PRIVATE TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR}/doubles)
endforeach()

# The tests build this with each MPI's own compiler. It is here so that it is linted.
pkg_check_modules(mpich REQUIRED mpich)
add_library(world OBJECT programs/world.c)
target_include_directories(world SYSTEM PRIVATE ${mpich_INCLUDE_DIRS})

# A program finds its modules beside itself.
add_custom_command(TARGET test_store POST_BUILD COMMAND ln -sf ../bin/roster-postgres.so ${CMAKE_CURRENT_BINARY_DIR})
