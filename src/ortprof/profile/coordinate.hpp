#pragma once

#include <span>
#include <string>

namespace ortprof {

/// The value that one point of a sweep has for something that varies.
struct Coordinate {
  std::string name;  ///< "threads", "concurrency", or that of a dimension or an input
  std::string text;  ///< "4", or "1x3x224x224"
  double size = 0;   ///< of a shape, its elements
  bool is_setting = false;
};

/// "threads=2 batch=4".
inline std::string label_of(std::span<const Coordinate> coordinates) {
  std::string label;
  for (const Coordinate& each : coordinates)
    label += (label.empty() ? "" : " ") + each.name + "=" + each.text;
  return label;
}

}  // namespace ortprof
