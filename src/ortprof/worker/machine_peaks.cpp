#include "ortprof/worker/machine_peaks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "ortprof/base/machine.hpp"
#include "ortprof/base/watcher.hpp"
#include "ortprof/graph/model_text.hpp"
#include "ortprof/worker/timed_runs.hpp"

namespace ortprof {
namespace {

/// A constant `w`, which ORT folds and then treats as weights.
std::string weights(const Dims& dims, std::string_view type = "float") {
  return fmt::format("s = Constant<value = int64[{}] {{{}}}>() w = ConstantOfShape<value = {}[1] {{1}}>(s) ",
                     dims.size(), fmt::join(dims, ","), type);
}

struct Bench {
  OrtLibrary& ort;
  Path model;
  int threads;

  /// The graph's `body` makes y from x.
  double best_us(const TensorShape& input, std::string_view output_type, const std::string& body,
                 OptLevel level = OptLevel::kAll) const {
    write_atomically(model, model_from_text(fmt::format("g ({} x) => ({}[] y) {{ {} }}", to_string(input),
                                                        output_type, body)));
    InferenceSession session(ort, model, {.threads = threads, .opt_level = level}, {});
    const InputSpec x{.name = "x",
                      .type = find_element_type(input.type)->code,
                      .shape = input.dims,
                      .fill = {Fill::kRepeat, {1}, ""}};
    SampleInputs inputs(ort, {{.inputs = {x}}});
    return std::ranges::min(time_block(session, inputs, {.min_runs = 5, .seconds = 0.1}).latency_us);
  }

  double matmul_gflops(std::string_view op, std::string_view left, std::string_view right,
                       std::string_view result) const {
    constexpr int64_t kSide = 512;
    const int64_t rows = kSide * threads;
    const double us = best_us({std::string(left), {rows, kSide}}, result,
                              weights({kSide, kSide}, right) + fmt::format("y = {}(x, w)", op));
    return 2.0 * static_cast<double>(rows) * kSide * kSide / us / 1e3;
  }

  double conv_gflops() const {
    constexpr int64_t kChannels = 256;
    constexpr int64_t kSide = 30;
    const double us = best_us({"float", {threads, kChannels, kSide + 2, kSide + 2}}, "float",
                              weights({kChannels, kChannels, 3, 3}) + "y = Conv(x, w)");
    return 2.0 * threads * kSide * kSide * kChannels * kChannels * 9 / us / 1e3;
  }

  /// The better of a read-and-write stream and of a matrix times a vector, which only reads.
  MachinePeaks::Bandwidth bandwidth(int64_t bytes) const {
    constexpr int64_t kRow = 256;
    const int64_t rows = bytes / kRow / 4;
    const double streaming = best_us({"float", {rows / 2, kRow}}, "float", "y = Add(x, x)");
    const double reading = best_us({"float", {1, kRow}}, "float", weights({kRow, rows}) + "y = MatMul(x, w)");
    return {static_cast<double>(bytes), static_cast<double>(bytes) / std::min(streaming, reading) / 1e3};
  }

  double dispatch_us() const {
    constexpr int kNodes = 200;
    std::string chain = "t0 = Neg(x) ";
    for (int node = 1; node < kNodes; ++node)
      chain += fmt::format("{} = Neg(t{}) ", node + 1 == kNodes ? "y" : fmt::format("t{}", node), node - 1);
    return best_us({"float", {1}}, "float", chain, OptLevel::kNone) / kNodes;
  }
};

}  // namespace

MachinePeaks measure_peaks(OrtLibrary& ort, const Path& scratch, int threads) {
  report_progress("Measuring the machine", 0);
  const Bench bench{ort, scratch / "peak.onnx", std::max(threads, 1)};
  MachinePeaks peaks{
      .gflops = std::max(bench.matmul_gflops("MatMul", "float", "float", "float"), bench.conv_gflops()),
      .int8_gops = bench.matmul_gflops("MatMulInteger", "uint8", "int8", "int32"),
      .dispatch_us = bench.dispatch_us()};
  for (const int64_t kibibytes : {512, 8 << 10, 256 << 10}) {
    report_progress("Measuring the machine", 0.5);
    if (std::cmp_less(4 * (kibibytes << 10), available_memory()))
      peaks.bandwidth.push_back(bench.bandwidth(kibibytes << 10));
  }
  return peaks;
}

}  // namespace ortprof
