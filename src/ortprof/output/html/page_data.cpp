#include "ortprof/output/html/page_data.hpp"

#include <algorithm>
#include <future>
#include <ranges>

#include "ortprof/analysis/figures/lanes.hpp"
#include "ortprof/analysis/figures/latency.hpp"
#include "ortprof/analysis/figures/module_tree.hpp"
#include "ortprof/analysis/figures/sweep_curves.hpp"
#include "ortprof/output/document/documents.hpp"
#include "ortprof/profile/counterparts.hpp"
#include "ortprof/profile/provider.hpp"

namespace ortprof {
namespace {

constexpr size_t kStretches = 400;
constexpr size_t kMostRaises = 10;

PageJson latency_data(const Report& report, const Histogram& histogram) {
  const std::vector<Stretch> series = latency_series(*report.profile, kStretches);
  return JsonObject()
      .set("median", report.latency_us.median)
      .set("p90", report.latency_us.p90)
      .set("p99", report.latency_us.p99)
      .set("series", JsonObject()
                         .column("first", series, &Stretch::first_run)
                         .column("runs", series, &Stretch::runs)
                         .column("role", series,
                                 [](const Stretch& stretch) { return static_cast<uint32_t>(stretch.role); })
                         .column("min", series, &Stretch::min_us)
                         .column("median", series, &Stretch::median_us)
                         .column("max", series, &Stretch::max_us)
                         .finish())
      .set("histogram", JsonObject()
                            .set("start", histogram.start_us)
                            .set("width", histogram.width_us)
                            .set("counts", histogram.counts)
                            .set("beyond", histogram.beyond)
                            .finish())
      .finish();
}

PageJson tree_data(const Report& report) {
  const std::vector<Branch> tree = module_tree(report);
  return JsonObject()
      .set("quantity", report.grouping.totals.device_us ? "Device time" : "Self time")
      .column("name", tree, &Branch::name)
      .column("node", tree, &Branch::node)
      .column("parent", tree, &Branch::parent)
      .column("depth", tree, &Branch::depth)
      .column("start", tree, &Branch::start_us)
      .column("length", tree, &Branch::total_us)
      .column("share", tree, &Branch::share)
      .finish();
}

/// In nanoseconds, which stay exact however long the run is.
PageJson lane_data(const Lane& lane) {
  const std::vector<Slice>& slices = lane.slices;
  JsonObject json;
  json.set("name", lane.name).column("depth", slices, &Slice::depth);
  json.column("startNs", slices, [](const Slice& slice) { return static_cast<double>(slice.start_ns); });
  json.column("lengthNs", slices,
              [](const Slice& slice) { return static_cast<double>(slice.end_ns - slice.start_ns); });
  json.column("node", slices, [](const Slice& slice) { return slice.span->node; });
  if (slices.front().span->kernel != kNone)
    json.column("kernel", slices, [](const Slice& slice) { return slice.span->kernel; });
  if (std::ranges::any_of(slices, [](const Slice& slice) { return slice.span->bytes_in_use > 0; }))
    json.column("bytes", slices, [](const Slice& slice) { return slice.span->bytes_in_use; });
  return json.finish();
}

PageJson timeline_data(const Profile& profile) {
  const Timeline* timeline = typical_timeline(profile);
  if (timeline == nullptr || timeline->spans.empty()) return {};
  const Run& run = profile.runs[timeline->run];
  JsonObject json;
  json.set("run", timeline->run).set("length", run.duration_us).set("role", static_cast<uint32_t>(run.role));
  if (timeline->spans.size() >= kMaxTimelineSpans) json.set("cutAt", static_cast<double>(kMaxTimelineSpans));
  return json.column("kernels", profile.kernels, &Kernel::name)
      .column("lanes", lay_out(*timeline), lane_data)
      .finish();
}

PageJson program_data(const Profile& profile) {
  const Program& program = profile.program.value();
  const auto thread_data = [](const std::vector<const Activity*>& lane) {
    // In nanoseconds, which stay exact however long the program runs.
    const auto exact = [](auto member) {
      return [member](const Activity* each) { return static_cast<double>(nanoseconds(each->*member)); };
    };
    return JsonObject()
        .set("thread", lane.front()->thread)
        .column("session", lane, &Activity::session)
        .column("isStart", lane, [](const Activity* each) { return uint32_t{each->is_start}; })
        .column("startNs", lane, exact(&Activity::start_us))
        .column("lengthNs", lane, exact(&Activity::duration_us))
        .finish();
  };
  return JsonObject()
      .set("length", program.runs.front().wall_us)
      .set("isCut", uint32_t{program.is_timeline_cut})
      .column("sessions", profile.sessions, &Session::name)
      .column("lanes", lay_out(program), thread_data)
      .finish();
}

PageJson arena_data(const Arena& arena) {
  const auto raises = arena.raises | std::views::take(kMostRaises);
  return JsonObject()
      .set("provider", short_provider_name(arena.provider))
      .set("peak", static_cast<double>(arena.peak_bytes))
      .set("held", static_cast<double>(arena.held_bytes))
      .column("node", raises, &Arena::Raise::node)
      .column("bytes", raises, [](const Arena::Raise& raise) { return static_cast<double>(raise.bytes); })
      .finish();
}

PageJson live_data(const Report& report) {
  constexpr size_t kMostTensors = 20'000, kListed = 12;
  const Profile& profile = *report.profile;
  const LiveMemory& live = report.live.value();
  std::vector<LiveTensor> tensors = live.tensors;
  const auto is_at_peak = [&](const LiveTensor& tensor) {
    return tensor.first_step <= live.peak_step && live.peak_step <= tensor.last_step;
  };
  std::ranges::stable_sort(tensors, std::greater(), [&](const LiveTensor& tensor) {
    return std::pair(is_at_peak(tensor), tensor.bytes);
  });
  tensors.resize(std::min(tensors.size(), kMostTensors));
  const std::span listed(tensors.data(), std::min(live.at_peak.size(), kListed));
  const Table account = memory_account_table(report);
  return JsonObject()
      .set("steps", live.steps)
      .set("total", live.bytes)
      .set("peak", live.peak_step)
      .set("atPeak", static_cast<uint32_t>(std::min(live.at_peak.size(), kMostTensors)))
      .column("name", tensors, [&](const LiveTensor& tensor) { return name_of(profile, tensor); })
      .set("peakNode", last_in_model(profile, live.peak_node()))
      .column("maker", listed, [&](const LiveTensor& tensor) { return last_in_model(profile, tensor.node); })
      .column("reader", listed,
              [&](const LiveTensor& tensor) {
                const uint32_t reader = last_reader_of(profile, tensor);
                return reader == kNone ? "the caller" : last_in_model(profile, reader);
              })
      .column("bytes", tensors, &LiveTensor::bytes)
      .column("first", tensors, &LiveTensor::first_step)
      .column("last", tensors, &LiveTensor::last_step)
      .column("account", account.lines, &Table::Line::cells)
      .finish();
}

void add_measurement(const Report& report, const Session& measurement, JsonObject& side) {
  if (report.profile->is_recorded()) return;
  side.set("process", JsonObject()
                          .set("loaded", static_cast<double>(report.memory.loaded_bytes))
                          .set("held", static_cast<double>(report.memory.held_bytes))
                          .set("peak", static_cast<double>(report.memory.peak_bytes))
                          .finish());
  if (!measurement.peaks) return;
  const MachinePeaks& peaks = *measurement.peaks;
  side.set("peaks", JsonObject()
                        .set("gflops", peaks.gflops)
                        .set("int8", peaks.int8_gops)
                        .column("workingSet", peaks.bandwidth, &MachinePeaks::Bandwidth::working_set_bytes)
                        .column("gbs", peaks.bandwidth, &MachinePeaks::Bandwidth::gb_per_s)
                        .finish());
}

PageJson side_data(const Report& report, const std::string& label, PageJson latency) {
  const Profile& profile = *report.profile;
  JsonObject side;
  side.set("label", label)
      .set("latency", std::move(latency))
      .column("arenas", profile.sessions.empty() ? std::vector<Arena>() : profile.sessions.front().arenas,
              arena_data);
  if (const Session* session = report.measured()) add_measurement(report, *session, side);
  if (report.node_rows.empty()) return side.finish();
  if (report.live && report.live->peak_bytes() > 0) side.set("live", live_data(report));
  auto pictures =
      std::async(std::launch::async, [&] { return std::pair(tree_data(report), timeline_data(profile)); });
  add_tables(report, side);
  auto [tree, timeline] = pictures.get();
  return side.set("tree", std::move(tree)).set("timeline", std::move(timeline)).finish();
}

PageJson lone_side_data(const Report& report, const std::string& label) {
  return side_data(
      report, label,
      report.runs.counted > 0 ? latency_data(report, latency_histograms({&report, 1}).front()) : PageJson());
}

PageJson curve_data(const SweepCurves::Curve& curve) {
  using Point = SweepCurves::Point;
  return JsonObject()
      .set("label", curve.label)
      .column("size", curve.points, &Point::size)
      .column("position", curve.points, &Point::position)
      .column("median", curve.points, &Point::median_us)
      .column("throughput", curve.points, &Point::throughput)
      .finish();
}

PageJson curves_data(const SweepCurves& curves) {
  return JsonObject()
      .set("axis", curves.axis)
      .set("varied", curves.varied)
      .set("latency", curves.latency)
      .set("throughputUnit", curves.throughput_unit)
      .column("curves", curves.curves, curve_data)
      .finish();
}

}  // namespace

PageJson page_data(const Report& report) {
  JsonObject page;
  const bool is_program = report.profile->program.has_value();
  if (is_program) page.set("program", program_data(*report.profile));
  if (const SweepCurves curves = sample_curves(report);
      !curves.curves.empty() && !is_program && (report.generation || report.parts.empty()))
    page.set("sweep", curves_data(curves));
  if (!report.parts.empty() || is_program)
    return page
        .set("eachSide", std::string_view((report.sessions.size() > 1 && !report.generation) || is_program
                                              ? "Each session"
                                              : "Each phase"))
        .column("sides", report.parts,
                [](const Report& part) { return lone_side_data(part, part.part_name); })
        .finish();
  return page
      .column("sides", std::span(&report, 1), [](const Report& whole) { return lone_side_data(whole, ""); })
      .finish();
}

PageJson page_data(const Sweep& sweep) {
  return JsonObject()
      .set("eachSide", std::string_view("Each size"))
      .set("sweep", curves_data(sweep_curves(sweep)))
      .column("sides", sweep.points,
              [](const Sweep::Point& point) { return lone_side_data(point.report, point.label); })
      .finish();
}

PageJson page_data(const Comparison& comparison) {
  const std::vector<Histogram> histograms = latency_histograms(comparison.sides);
  const auto side = [&](size_t at) {
    const Report& report = comparison.sides[at];
    return side_data(report, (at == 0 ? "A: " : "B: ") + comparison.labels[at],
                     latency_data(report, histograms[at]));
  };
  auto side_b = std::async(std::launch::async, side, 1);
  return JsonObject()
      .set("eachSide", std::string_view("Each side"))
      .set("changes", changes_data(comparison))
      .set("sides", PageJson::array({side(0), side_b.get()}))
      .finish();
}

}  // namespace ortprof
