# The installed command, library and Python module. A wheel's prefix is its ortprof package.
option(ORTPROF_PYTHON "Build the Python module, as the tests also do" OFF)

set_target_properties(ortprof-cli ortprof-worker PROPERTIES
                      INSTALL_RPATH $ORIGIN/../lib/ortprof INSTALL_REMOVE_ENVIRONMENT_RPATH ON)
install(TARGETS ortprof-cli DESTINATION bin)
install(TARGETS ortprof-worker DESTINATION libexec)
install(CODE "set(CMAKE_STRIP \"${CMAKE_STRIP}\")")
install(SCRIPT cmake/Bundle.cmake)
install(CODE "bundle(lib/ortprof \"$<TARGET_FILE:ortprof-cli>\" \"$<TARGET_FILE:ortprof-worker>\")")

# install_completion SHELL FILE: where that shell looks for it, under a prefix or a virtual environment.
function(install_completion shell file)
  set(script ${PROJECT_BINARY_DIR}/completion.${shell})
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:ortprof-cli>\" completion ${shell}
                                OUTPUT_FILE \"${script}\" COMMAND_ERROR_IS_FATAL ANY)")
  cmake_path(APPEND SKBUILD_DATA_DIR share ${file} OUTPUT_VARIABLE path)
  cmake_path(GET path PARENT_PATH folder)
  cmake_path(GET path FILENAME name)
  install(FILES ${script} DESTINATION ${folder} RENAME ${name})
endfunction()
install_completion(bash bash-completion/completions/ortprof)
install_completion(fish fish/vendor_completions.d/ortprof.fish)

if(NOT SKBUILD)
  include(cmake/Library.cmake)
endif()
# A sanitiser's runtime cannot be loaded into a running interpreter.
if(ORTPROF_PYTHON OR (ORTPROF_TESTS AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize"))
  add_subdirectory(python)
endif()
