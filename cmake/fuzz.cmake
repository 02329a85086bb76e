# Each file in tests/fuzz/targets is a program. The checked build runs it on its seeds; scripts/fuzz gives it
# to libFuzzer.
set(ROSTER_FUZZ "" CACHE STRING "With ROSTER_CHECKED and clang: -O0 or -O1, to build them for libFuzzer")
if(NOT ROSTER_CHECKED)
  return()
endif()

# The linker sends each call of a function that these sources stand in for to its stand-in.
function(use_stand_ins target)
  foreach(source ${ARGN})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    file(READ ${source} text)
    string(REGEX MATCHALL "\n(STAND_IN\\([^,]+, |FENCED\\()[a-z_]+" names "${text}")
    list(TRANSFORM names REPLACE "^.*[ (]" "LINKER:--wrap=")
    target_link_options(${target} PRIVATE ${names})
  endforeach()
endfunction()

file(GLOB fuzz_sources CONFIGURE_DEPENDS tests/fuzz/*.c)
add_library(fuzzing STATIC ${fuzz_sources})
target_include_directories(fuzzing PUBLIC tests/fuzz)
target_link_libraries(fuzzing PUBLIC cli runner controller agent store)

add_custom_target(fuzz-targets)
file(GLOB fuzz_targets CONFIGURE_DEPENDS tests/fuzz/targets/*.c)
foreach(source ${fuzz_targets})
  get_filename_component(name ${source} NAME_WE)
  add_executable(fuzz-${name} ${source})
  add_dependencies(fuzz-targets fuzz-${name})
  set_target_properties(fuzz-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/fuzz)
  target_link_libraries(fuzz-${name} fuzzing)
  use_stand_ins(fuzz-${name} ${source} ${CMAKE_SOURCE_DIR}/tests/fuzz/fence.c)
  if(ROSTER_FUZZ)
    target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer LINKER:--undefined=LLVMFuzzerCustomMutator)
  else()
    add_test(NAME seeds_${name} COMMAND fuzz-${name} ${CMAKE_SOURCE_DIR}/tests/fuzz/seeds/${name}.txt)
  endif()
endforeach()

function(fuzz_program name folder)
  add_library(main_of_${name} OBJECT src/${folder}/main.c)
  target_compile_definitions(main_of_${name} PRIVATE main=main_of_${name})
  target_compile_options(main_of_${name} PRIVATE -Wno-missing-prototypes)
  target_link_libraries(main_of_${name} dialects)
  set_target_properties(main_of_${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_link_libraries(fuzz-commands main_of_${name})
endfunction()

fuzz_program(srun dialects/slurm)
fuzz_program(slurm dialects)
fuzz_program(batch dialects/front)

if(ROSTER_FUZZ)
  get_directory_property(all_targets BUILDSYSTEM_TARGETS)
  # Unlike gcc's, clang's check of pointer arithmetic objects to NULL + 0, the end of every empty list.
  set_property(TARGET ${all_targets} APPEND PROPERTY COMPILE_OPTIONS ${ROSTER_FUZZ} -gline-tables-only -w
               -fno-sanitize=pointer-overflow)
  list(REMOVE_ITEM all_targets messages fuzzing)
  set_property(TARGET ${all_targets} APPEND PROPERTY COMPILE_OPTIONS -fsanitize=fuzzer-no-link)
  # Tracing the comparisons in its loops over sets would take a quarter of the time.
  target_compile_options(core PRIVATE -fno-sanitize-coverage=trace-cmp)
endif()
