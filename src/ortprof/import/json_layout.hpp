#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "ortprof/import/raw_event.hpp"

namespace ortprof {

/// Reads events in any JSON layout, as other tools save them.
class JsonEventScanner {
 public:
  JsonEventScanner();
  ~JsonEventScanner();

  /// `text` is meant to hold whole events, with or without commas between them. Stops at the first
  /// that is not valid, and returns the length that it read.
  size_t scan(std::string_view text, std::vector<RawArg>* all_args,
              const std::function<void(const RawEvent&)>& receive);

 private:
  struct Parser;
  std::unique_ptr<Parser> parser_;
};

}  // namespace ortprof
