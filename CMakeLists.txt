cmake_minimum_required(VERSION 3.28)
project(ortprof VERSION 0.3.0 DESCRIPTION "The profiler for ONNX Runtime" LANGUAGES CXX)

option(ORTPROF_TESTS "Build the tests and benchmarks" OFF)
option(ORTPROF_FUZZ "Build the reader's libFuzzer target" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
# Otherwise CMake pads the RPATH with empty entries, each of which makes the loader search the current folder.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
add_compile_options(-fno-semantic-interposition)
add_link_options(LINKER:--as-needed)

add_library(ortprof_warnings INTERFACE)
target_compile_options(ortprof_warnings INTERFACE -Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)

include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)

ortprof_layer(base LINKS fmt::fmt unordered_dense::unordered_dense ZLIB::ZLIB zstd::libzstd_shared
                         utf8proc::utf8proc Iconv::Iconv simdutf::simdutf xxHash::xxhash Boost::headers Threads::Threads ${CMAKE_DL_LIBS})
ortprof_layer(stats LINKS Boost::headers)
ortprof_layer(profile USES base stats LINKS nlohmann_json::nlohmann_json)
ortprof_layer(import USES profile LINKS simdjson::simdjson xsimd)
ortprof_layer(graph USES profile LINKS ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf libzip::zip)
ortprof_layer(measure USES profile)
ortprof_layer(worker USES graph import measure LINKS onnxruntime::headers hwloc::hwloc)
ortprof_layer(program USES import measure)
ortprof_layer(analysis USES profile)
ortprof_layer(experiment USES analysis program)
ortprof_layer(output USES experiment LINKS plutovg::plutovg PNG::PNG)
ortprof_layer(api USES output)
ortprof_layer(cli USES api LINKS CLI11::CLI11)

target_compile_options(ortprof_graph PRIVATE -fopenmp-simd)
target_compile_definitions(ortprof_worker PUBLIC ORT_API_MANUAL_INIT)
target_compile_definitions(ortprof_measure PRIVATE ORTPROF_DEFAULT_RUNTIME="${ORTPROF_DEFAULT_RUNTIME}")
target_compile_definitions(ortprof_api PRIVATE ORTPROF_VERSION="${PROJECT_VERSION}")

# Only the worker links protobuf and loads ORT, so the library starts fast and clashes with neither.
add_executable(ortprof-worker src/ortprof/worker/main.cpp)
target_link_libraries(ortprof-worker PRIVATE ortprof_worker ortprof_warnings)
set_target_properties(ortprof-worker PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)

add_executable(ortprof-cli src/ortprof/cli/main.cpp)
target_link_libraries(ortprof-cli PRIVATE ortprof_cli ortprof_warnings)
set_target_properties(ortprof-cli PROPERTIES OUTPUT_NAME ortprof)
add_dependencies(ortprof-cli ortprof-worker)

add_executable(make-example-model examples/make_example_model.cpp)
target_link_libraries(make-example-model PRIVATE ortprof_graph ortprof_warnings)

include(cmake/Hook.cmake)
include(cmake/Assets.cmake)
include(cmake/Install.cmake)
if(ORTPROF_TESTS OR ORTPROF_FUZZ)
  add_subdirectory(tests)
endif()
