// make-example-model GRAPH.onnxtxt MODEL.onnx
#include <cstdio>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/files.hpp"
#include "ortprof/graph/model_text.hpp"

int main(int argc, char** argv) try {
  if (argc != 3) ortprof::fail("usage: make-example-model GRAPH.onnxtxt MODEL.onnx");
  const std::string graph(ortprof::MappedFile(argv[1]).bytes());
  ortprof::write_atomically(argv[2], ortprof::model_from_text(graph));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
