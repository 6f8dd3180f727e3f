cmake_minimum_required(VERSION 3.28)
project(ortprof VERSION 0.1.0 DESCRIPTION "The profiler for ONNX Runtime" LANGUAGES CXX)

option(ORTPROF_TESTS "Build the tests and benchmarks" OFF)
option(ORTPROF_FUZZ "Build the reader's libFuzzer target" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
add_compile_options(-fno-semantic-interposition)
add_link_options(LINKER:--as-needed)

add_library(ortprof_warnings INTERFACE)
target_compile_options(ortprof_warnings INTERFACE -Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)

include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)

ortprof_layer(base LINKS fmt::fmt unordered_dense::unordered_dense ZLIB::ZLIB zstd::libzstd_shared
                         utf8proc::utf8proc Boost::headers Threads::Threads ${CMAKE_DL_LIBS})
ortprof_layer(stats LINKS Boost::headers)
ortprof_layer(profile USES base LINKS nlohmann_json::nlohmann_json)
ortprof_layer(import USES profile LINKS simdjson::simdjson)
