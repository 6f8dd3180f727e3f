#pragma once

#include "ortprof/measure/protocol.hpp"

namespace ortprof {

/// The models that make one export.
struct ModelFolder {
  std::vector<Path> files;
  GenerationJob job;  ///< says which file does what
  bool may_generate = true;
  SessionSettings settings;  ///< that the export asks for
  std::vector<Note> notes;
};

/// Whether it is the folder of an export, and not one of traces.
bool is_model_folder(const Path& folder);

/// `place` is a folder, or a decoder's file among those that go with it.
ModelFolder read_model_folder(const Path& place);

}  // namespace ortprof
