#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ortprof/analysis/report.hpp"

namespace ortprof {

/// One model at several input sizes, thread counts or concurrencies.
struct Sweep {
  struct Point {
    std::string label;  ///< "threads=2 batch=4"
    Report report;

    std::vector<Coordinate> coordinates;
    /// Of a generation, its later tokens.
    std::optional<double> items_per_second() const;
    /// Of a generation, to its first token.
    const Summary& latency_us() const {
      return report.generation ? report.generation->first_token_us : report.latency_us;
    }
  };
  struct Failure {
    std::string label;
    std::string message;
  };
  std::vector<Point> points;  ///< those that ran; at least one
  std::vector<Failure> failures;

  /// The first of each code, with its size in the message.
  std::vector<Finding> findings() const;

  bool counts_items() const;
  /// In items a second if the sweep counts them, else in runs.
  double throughput(const Point& point) const;
  const Point& quickest() const;
  const Point& most_productive() const;
};

}  // namespace ortprof
