pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# Each unit/NAME_test.c is one program.
file(GLOB unit_tests CONFIGURE_DEPENDS unit/*_test.c)
foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE cli mutator PkgConfig::CMOCKA)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

# Each bench/NAME_bench.c is one program.
file(GLOB benchmarks CONFIGURE_DEPENDS bench/*_bench.c)
foreach(source ${benchmarks})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE cli $<TARGET_NAME_IF_EXISTS:mutator>)
endforeach()

# Each fuzz/NAME_fuzz.c is one libFuzzer target.
if(SHIFTWORK_FUZZ)
  add_custom_target(fuzz_targets DEPENDS shiftwork)
  file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/*_fuzz.c)
  foreach(source ${fuzzers})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE cli $<TARGET_NAME_IF_EXISTS:mutator>)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzz_targets ${name})
  endforeach()
endif()

# The daemons' cores under seeded faults, in two halves that can run side by side.
file(GLOB simulation_sources CONFIGURE_DEPENDS simulation/*.c)
add_executable(simulation ${simulation_sources})
target_link_libraries(simulation PRIVATE cli)
if(SHIFTWORK_SANITIZE)
  add_test(NAME simulation COMMAND simulation 1000 100)
else()
  add_test(NAME simulation_first_half COMMAND simulation 0 500)
  add_test(NAME simulation_second_half COMMAND simulation 500 500)
endif()
