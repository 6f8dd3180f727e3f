find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
set(nanobind_DIR ${nanobind_ROOT})  # pip's build environment moves from one build to the next
find_package(nanobind CONFIG REQUIRED)
# Debian's pyconfig.h includes one from /usr/include, which conda's compiler does not search.
foreach(folder ${Python_INCLUDE_DIRS})
  add_compile_options(-idirafter${folder}/..)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(ortprof-python NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(ortprof-python PRIVATE ortprof_cli onnxruntime::headers ortprof_warnings)
# The interpreter may already hold an older libstdc++, so the module has its own and shows it to no one.
target_link_options(ortprof-python PRIVATE -static-libstdc++
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map)
add_dependencies(ortprof-python ortprof-cli)

# The build tree holds the package as the wheel lays it out, so PYTHONPATH can name build/release/python.
set(package ${CMAKE_CURRENT_BINARY_DIR}/ortprof)
set_target_properties(ortprof-python PROPERTIES OUTPUT_NAME core LIBRARY_OUTPUT_DIRECTORY ${package}/_native)
file(MAKE_DIRECTORY ${package}/_native)
file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/ortprof ortprof/*.py)
foreach(file ${files})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/ortprof/${file} ${package}/${file} SYMBOLIC)
endforeach()
foreach(folder bin libexec)
  file(CREATE_LINK ${PROJECT_BINARY_DIR}/${folder} ${package}/${folder} SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS ortprof-python DESTINATION _native)
  install(CODE "bundle_privately(\"$<TARGET_FILE:ortprof-python>\" _native)")
  configure_file(launcher.sh.in launcher.sh @ONLY)
  install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/launcher.sh DESTINATION ${SKBUILD_SCRIPTS_DIR} RENAME ortprof)
endif()
