find_package(GTest CONFIG REQUIRED)
ortprof_import(rapidcheck::rapidcheck rapidcheck.h rapidcheck)

file(GLOB unit_tests CONFIGURE_DEPENDS unit/*.cpp)
add_executable(ortprof-tests ${unit_tests})
target_link_libraries(ortprof-tests PRIVATE ortprof_cli ortprof_graph GTest::gtest_main rapidcheck::rapidcheck ortprof_warnings)

# Apart, so that the sanitisers' builds need only the layers that read traces.
add_executable(ortprof-reader-tests reader/reader_test.cpp reader/repeat_test.cpp reader/generated_trace.cpp
               unit/time_limit.cpp)
target_include_directories(ortprof-reader-tests PRIVATE unit)
target_link_libraries(ortprof-reader-tests PRIVATE ortprof_import GTest::gtest_main rapidcheck::rapidcheck ortprof_warnings)

add_library(misbehaving-op MODULE misbehaving_op.cpp)
target_link_libraries(misbehaving-op PRIVATE onnxruntime::headers ortprof_warnings)
target_compile_definitions(misbehaving-op PRIVATE ORT_API_MANUAL_INIT)

# The tests link the library to ONNX Runtime. The executable opens it with dlopen.
add_library(native-program-code STATIC native_program.cpp)
target_link_libraries(native-program-code PRIVATE onnxruntime::headers ortprof_warnings ${CMAKE_DL_LIBS})
target_compile_definitions(native-program-code PRIVATE ORT_API_MANUAL_INIT)
add_executable(native-program $<TARGET_OBJECTS:native-program-code>)
target_link_libraries(native-program PRIVATE ${CMAKE_DL_LIBS})

add_executable(print-programs print_programs.cpp)
target_link_libraries(print-programs PRIVATE ortprof_profile ortprof_warnings)

# Always compiled, so that it cannot rot.
add_library(fuzz-reader-code OBJECT fuzz_reader.cpp)
target_link_libraries(fuzz-reader-code PUBLIC ortprof_import PRIVATE ortprof_warnings)
if(ORTPROF_FUZZ)
  add_executable(fuzz-reader)
  target_link_libraries(fuzz-reader PRIVATE fuzz-reader-code)
  target_link_options(fuzz-reader PRIVATE -fsanitize=fuzzer)
endif()
