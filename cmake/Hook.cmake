# The library that `record` preloads into a program. It needs only the C library, and shows only what it takes over.
file(GLOB hook_sources CONFIGURE_DEPENDS src/ortprof/hook/*.cpp)
set(python_hook ${PROJECT_SOURCE_DIR}/python/ortprof/_hook.py)
add_library(ortprof-hook MODULE ${hook_sources})
target_include_directories(ortprof-hook PRIVATE src ${xxHash__xxhash_INCLUDE})
target_compile_definitions(ortprof-hook PRIVATE XXH_INLINE_ALL ORTPROF_PYTHON_HOOK="${python_hook}")
# Its dlsym must end in a jump, and a sanitiser's runtime cannot come into another program.
target_compile_options(ortprof-hook PRIVATE -O2 -foptimize-sibling-calls -fno-sanitize=all -ffunction-sections)
target_link_libraries(ortprof-hook PRIVATE onnxruntime::headers ortprof_warnings Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(ortprof-hook PRIVATE -fno-sanitize=all -static-libstdc++ -static-libgcc LINKER:--gc-sections
                    LINKER:--version-script=${PROJECT_SOURCE_DIR}/src/ortprof/hook/exports.map)
set_source_files_properties(src/ortprof/hook/python_bridge.cpp PROPERTIES OBJECT_DEPENDS ${python_hook})
# ccache does not see what .incbin reads.
set_target_properties(ortprof-hook PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec
                      CXX_COMPILER_LAUNCHER "" INSTALL_REMOVE_ENVIRONMENT_RPATH ON)
add_dependencies(ortprof-worker ortprof-hook)
install(TARGETS ortprof-hook DESTINATION libexec)
