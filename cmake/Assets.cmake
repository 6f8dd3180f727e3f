# Embeds the font and the page in the output layer, as src/ortprof/output/assets.hpp declares them.
find_file(ORTPROF_FONT DejaVuSans.ttf PATHS ${CMAKE_PREFIX_PATH} ENV CMAKE_PREFIX_PATH PATH_SUFFIXES fonts REQUIRED)
find_program(ORTPROF_ESBUILD esbuild REQUIRED)

block()
  set(folder ${PROJECT_BINARY_DIR}/assets)
  file(GLOB_RECURSE web_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/web/*)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${web_files})
  execute_process(COMMAND ${ORTPROF_ESBUILD} main.js main.css --bundle --format=esm --minify --charset=utf8
                          --log-level=warning --outdir=${folder}
                  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/web COMMAND_ERROR_IS_FATAL ANY)

  file(SHA256 ${folder}/main.js script_hash)
  string(REGEX REPLACE ".." "\\\\x\\0" script_hash ${script_hash})
  # The compiler does not track what .incbin reads, so the source names its hashes.
  file(SHA256 ${folder}/main.css style_hash)
  file(SHA256 ${ORTPROF_FONT} font_hash)
  file(CONFIGURE OUTPUT ${folder}/assets.cpp @ONLY CONTENT [[
// Font @font_hash@, style @style_hash@
#include "ortprof/output/assets.hpp"

#define EMBED(name, path)                                                                     \
  asm(".pushsection .rodata\nortprof_" #name "_start: .incbin \"" path "\"\n"                 \
      "ortprof_" #name "_end:\n.popsection");                                                 \
  extern "C" __attribute__((visibility("hidden"))) const char ortprof_##name##_start[], ortprof_##name##_end[]; \
  std::string_view ortprof::assets::name() { return {ortprof_##name##_start, ortprof_##name##_end}; }

EMBED(font, "@ORTPROF_FONT@")
EMBED(style, "@folder@/main.css")
EMBED(script, "@folder@/main.js")
std::string_view ortprof::assets::script_sha256() { return {"@script_hash@", 32}; }
]])
  target_sources(ortprof_output PRIVATE ${folder}/assets.cpp)
endblock()
