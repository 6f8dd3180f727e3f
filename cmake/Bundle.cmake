# Runs at install time, and copies the libraries that the build took from its environment.
cmake_policy(VERSION 3.21...4.3)

function(run_tool)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

# Those that the system holds are left to it.
function(find_libraries result)
  file(GET_RUNTIME_DEPENDENCIES ${ARGN} RESOLVED_DEPENDENCIES_VAR found
       POST_EXCLUDE_REGEXES "^(/usr)?/lib(64)?/")
  set(${result} ${found} PARENT_SCOPE)
endfunction()

# A wheel holds no links, so the copy has the name by which it is loaded.
function(copy_library library copy)
  file(REAL_PATH ${library} file)
  run_tool(${CMAKE_STRIP} --strip-unneeded ${file} -o ${copy})
endfunction()

# For programs. The names stay, so an ORT that needs the same library shares it.
function(bundle folder)
  find_libraries(libraries EXECUTABLES ${ARGN})
  set(folder $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/${folder})
  file(MAKE_DIRECTORY ${folder})
  foreach(library ${libraries})
    cmake_path(GET library FILENAME name)
    copy_library(${library} ${folder}/${name})
  endforeach()
endfunction()

# For the Python module, which shares its process. Under names of their own, its libraries neither
# stand in for another package's nor give way to them. They use the process's C++ runtime.
function(bundle_privately module folder)
  find_program(patchelf patchelf REQUIRED)
  find_libraries(libraries MODULES ${module} PRE_EXCLUDE_REGEXES "^libstdc" "^libgcc_s")
  set(folder $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/${folder})
  cmake_path(GET module FILENAME files)
  foreach(library ${libraries})
    cmake_path(GET library FILENAME name)
    string(REGEX REPLACE "^lib" "libortprof-" private ${name})
    copy_library(${library} ${folder}/${private})
    run_tool(${patchelf} --set-soname ${private} ${folder}/${private})
    list(APPEND renames --replace-needed ${name} ${private})
    list(APPEND files ${private})
  endforeach()
  list(TRANSFORM files PREPEND ${folder}/)
  run_tool(${patchelf} ${renames} ${files})
  run_tool(${patchelf} --force-rpath --set-rpath $ORIGIN ${files})
endfunction()
