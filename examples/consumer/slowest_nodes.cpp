#include <iostream>

#include "ortprof/api/ortprof.hpp"

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: slowest-nodes MODEL OUTPUT\n";
    return 2;
  }
  try {
    ortprof::RunOptions options;
    options.model = argv[1];
    options.session.threads = 1;
    options.runs = 20;
    const ortprof::Report report = ortprof::run(options, {.by = {ortprof::Key::kNode}});

    std::cout << "median: " << report.latency_us.median << " us\n";
    for (const ortprof::Row& row : report.grouping.rows)
      std::cout << row.keys.front() << ": " << row.self_us << " us\n";
    ortprof::save(report, argv[2]);
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 1;
  }
}
