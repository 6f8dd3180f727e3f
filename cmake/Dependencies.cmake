# environment.yml names where each of these comes from.
find_package(Threads REQUIRED)
find_package(Iconv REQUIRED)
find_package(ZLIB REQUIRED)
foreach(package CLI11 fmt nlohmann_json Protobuf ONNX simdjson unordered_dense utf8proc xsimd zstd)
  find_package(${package} CONFIG REQUIRED)
endforeach()

# For those whose packages hold no CMake file, or one that would link too much.
function(ortprof_import target header library)
  string(MAKE_C_IDENTIFIER ${target} name)
  find_path(${name}_INCLUDE ${header} PATH_SUFFIXES ${ARGN} REQUIRED)
  add_library(${target} INTERFACE IMPORTED)
  target_include_directories(${target} INTERFACE ${${name}_INCLUDE})
  if(library)
    find_library(${name}_LIBRARY ${library} REQUIRED)
    target_link_libraries(${target} INTERFACE ${${name}_LIBRARY})
  endif()
endfunction()

ortprof_import(Boost::headers boost/version.hpp "")
ortprof_import(libzip::zip zip.h zip)
ortprof_import(plutovg::plutovg plutovg.h plutovg plutovg)
# ORT is never linked. The worker loads it, and this one is its last resort.
ortprof_import(onnxruntime::headers onnxruntime_cxx_api.h "" onnxruntime onnxruntime/core/session)
find_library(ORTPROF_DEFAULT_RUNTIME onnxruntime REQUIRED)
