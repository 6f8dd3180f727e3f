# Embeds the font and the page in the report layer, as src/report/assets.hpp declares them.
find_file(ORTPROF_FONT DejaVuSans.ttf PATHS ${CMAKE_PREFIX_PATH} ENV CMAKE_PREFIX_PATH PATH_SUFFIXES fonts REQUIRED)

block()
  set(folder ${PROJECT_BINARY_DIR}/assets)
  file(GLOB_RECURSE styles CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/web/*.css)
  file(GLOB_RECURSE modules CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/web/*.js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${styles} ${modules})

  function(ortprof_join output)
    set(joined "")
    foreach(path ${ARGN})
      file(READ ${path} text)
      string(APPEND joined "\n${text}")
    endforeach()
    set(${output} "${joined}" PARENT_SCOPE)
  endfunction()

  # The modules become one, so their top-level names must differ. main.js runs last.
  list(REMOVE_ITEM modules ${PROJECT_SOURCE_DIR}/web/main.js)
  ortprof_join(script ${modules} ${PROJECT_SOURCE_DIR}/web/main.js)
  string(REGEX REPLACE "\nimport [^;]*;" "" script "${script}")
  string(REPLACE "\nexport " "\n" script "${script}")
  ortprof_join(style ${styles})
  file(WRITE ${folder}/page.js "${script}")
  file(WRITE ${folder}/page.css "${style}")

  string(SHA256 script_hash "${script}")
  string(REGEX REPLACE ".." "\\\\x\\0" script_hash ${script_hash})
  # The compiler does not track what .incbin reads, so the source names its hashes.
  string(SHA256 style_hash "${style}")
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
EMBED(style, "@folder@/page.css")
EMBED(script, "@folder@/page.js")
std::string_view ortprof::assets::script_sha256() { return {"@script_hash@", 32}; }
]])
  target_sources(ortprof_report PRIVATE ${folder}/assets.cpp)
endblock()
