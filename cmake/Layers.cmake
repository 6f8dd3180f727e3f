# A layer is a folder of src/ortprof. It may include only its own headers and those of the layers that it names
# under USES, directly or not. The build checks that, so an include that points the wrong way stops it.
function(ortprof_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES;LINKS")
  set(folder ${PROJECT_SOURCE_DIR}/src/ortprof/${name})
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.hpp)
  set(visible ${name})
  foreach(used ${layer_USES})
    get_target_property(below ortprof_${used} ORTPROF_VISIBLE_LAYERS)
    list(APPEND visible ${below})
  endforeach()
  list(REMOVE_DUPLICATES visible)
  list(JOIN visible "," visible_text)
  set(checked ${PROJECT_BINARY_DIR}/layers/${name}.checked)
  add_custom_command(OUTPUT ${checked} DEPENDS ${files} COMMENT "Checking the includes of ${name}" VERBATIM
                     COMMAND ${CMAKE_COMMAND} -DFOLDER=${folder} -DVISIBLE=${visible_text} -DSTAMP=${checked}
                             -P ${PROJECT_SOURCE_DIR}/cmake/CheckIncludes.cmake)

  list(FILTER files EXCLUDE REGEX "/main\\.cpp$|\\.hpp$")
  list(TRANSFORM layer_USES PREPEND ortprof_)
  add_library(ortprof_${name} STATIC ${files} ${checked})
  set_target_properties(ortprof_${name} PROPERTIES ORTPROF_VISIBLE_LAYERS "${visible}")
  target_include_directories(ortprof_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(ortprof_${name} PUBLIC ${layer_USES} ${layer_LINKS} PRIVATE ortprof_warnings)
endfunction()
