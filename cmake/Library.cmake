# libortprof, and the package that find_package(ortprof) finds. It is a shared library, since it
# finds the worker by its own place.
include(CMakePackageConfigHelpers)

add_library(ortprof SHARED)
foreach(layer base stats profile import measure program analysis experiment output api)
  target_sources(ortprof PRIVATE $<TARGET_OBJECTS:ortprof_${layer}>)
endforeach()
# The public headers. They include nothing but each other and the standard library.
set(headers api/ortprof analysis/diff/comparison analysis/finding analysis/generation analysis/live_memory analysis/report analysis/rows analysis/sweep
            analysis/view base/enum_names base/error base/machine base/watcher experiment/optimize/optimization experiment/tune/tuning measure/options
            measure/runtime_list output/output profile/conclusions profile/profile profile/settings stats/figures)
list(TRANSFORM headers REPLACE ".+" "src/ortprof/\\0.hpp")
target_sources(ortprof PUBLIC FILE_SET HEADERS BASE_DIRS src FILES ${headers})
target_link_libraries(ortprof PRIVATE ortprof_api)
target_link_options(ortprof PRIVATE LINKER:--no-undefined)
target_compile_features(ortprof INTERFACE cxx_std_20)
set_target_properties(ortprof PROPERTIES
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
                      INSTALL_RPATH $ORIGIN/ortprof INSTALL_REMOVE_ENVIRONMENT_RPATH ON)
add_dependencies(ortprof ortprof-worker)

install(TARGETS ortprof EXPORT ortprofTargets DESTINATION lib FILE_SET HEADERS DESTINATION include
        INCLUDES DESTINATION include)
install(EXPORT ortprofTargets NAMESPACE ortprof:: DESTINATION lib/cmake/ortprof)
configure_package_config_file(cmake/ortprofConfig.cmake.in ortprofConfig.cmake
                              INSTALL_DESTINATION lib/cmake/ortprof)
write_basic_package_version_file(ortprofConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/ortprofConfig.cmake ${PROJECT_BINARY_DIR}/ortprofConfigVersion.cmake
        DESTINATION lib/cmake/ortprof)

# The example is a project of its own. This only gives clang-tidy and editors its flags.
add_library(ortprof_consumer OBJECT EXCLUDE_FROM_ALL examples/consumer/slowest_nodes.cpp)
target_link_libraries(ortprof_consumer PRIVATE ortprof_api ortprof_warnings)

add_executable(library-call EXCLUDE_FROM_ALL bench/library_call.cpp)
target_link_libraries(library-call PRIVATE ortprof ortprof_warnings)
set_target_properties(library-call PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
