find_package(GTest CONFIG REQUIRED)
ortprof_import(rapidcheck::rapidcheck rapidcheck.h rapidcheck)

file(GLOB unit_tests CONFIGURE_DEPENDS unit/*.cpp)
add_executable(ortprof-tests ${unit_tests})
target_link_libraries(ortprof-tests PRIVATE ortprof_cli ortprof_graph GTest::gtest_main rapidcheck::rapidcheck ortprof_warnings)
