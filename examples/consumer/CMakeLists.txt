# A project of its own: cmake -S examples/consumer -B consumer -DCMAKE_PREFIX_PATH=WHERE_ORTPROF_IS_INSTALLED
cmake_minimum_required(VERSION 3.20)
project(consumer LANGUAGES CXX)

find_package(ortprof 0.1 REQUIRED)
add_executable(slowest-nodes slowest_nodes.cpp)
target_link_libraries(slowest-nodes PRIVATE ortprof::ortprof)
