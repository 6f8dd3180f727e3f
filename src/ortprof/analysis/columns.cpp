#include "ortprof/analysis/columns.hpp"

#include <array>
#include <functional>

namespace ortprof {
namespace {

using Heading = Column::Heading;
using Kind = const TableKind&;

template <auto kMember>
std::optional<double> get(const Row& row) {
  return std::invoke(kMember, row);
}

template <auto kMember>
void add(Row& sum, const Row& row) {
  if (get<kMember>(row))
    sum.*kMember = static_cast<std::remove_reference_t<decltype(sum.*kMember)>>(
        get<kMember>(sum).value_or(0) + get<kMember>(row).value_or(0));
}

bool always(Kind) { return true; }
bool never(Kind) { return false; }
bool with_medians(Kind kind) { return kind.has_medians(); }
bool with_work(Kind kind) { return kind.has_work; }
Heading hidden(Kind) { return {}; }
Heading shown_if(bool is_shown, Heading heading) { return is_shown ? heading : Heading(); }

bool shows_memory(Kind kind) { return kind.view.sort == SortOrder::kMemory; }

constexpr auto kColumns = std::to_array<Column>({
    {"nodes", "nodes", Column::kWhole, get<&Row::nodes>, add<&Row::nodes>, always,
     [](Kind kind) { return shown_if(!kind.by(Key::kNode), {"Nodes", 5, 2}); }},
    {"calls_per_run", "calls", Column::kCount, get<&Row::calls_per_run>, add<&Row::calls_per_run>, always,
     [](Kind kind) { return Heading{"Calls", 6, kind.by(Key::kNode) ? 4 : 1}; }},
    {"self_us", "mean", Column::kTime, get<&Row::self_us>, add<&Row::self_us>, always,
     [](Kind kind) {
       return shown_if(kind.view.sort == SortOrder::kHostTime && !kind.by(Key::kKernel), {"Mean", 2});
     }},
    {"typical_us", "self", Column::kTime, get<&Row::typical_us>, add<&Row::typical_us>, always,
     [](Kind kind) { return shown_if(!kind.by(Key::kKernel), {kind.has_device ? "Host" : "Self time", 1}); }},
    {"share", "share", Column::kShare, get<&Row::share>, add<&Row::share>, always,
     [](Kind kind) { return shown_if(!kind.has_device, {"Share", 3}); }},
    {"running_share", "", Column::kShare, get<&Row::running_share>, nullptr, never,
     [](Kind kind) { return shown_if(kind.is_complete && !shows_memory(kind), {"Sum", 4, 3}); }},
    {"run_us", "", Column::kTime, get<&Row::run_us>, nullptr, always,
     [](Kind) { return Heading{"Latency", 7, 1}; }},
    {"median_us", "median", Column::kTime, get<&Row::median_us>, nullptr, with_medians,
     [](Kind kind) { return shown_if(kind.has_medians() && kind.by(Key::kNode), {"Median", 7, 5}); }},
    {"stddev_us", "spread", Column::kSpread, get<&Row::stddev_us>, nullptr, with_medians,
     [](Kind kind) { return shown_if(kind.has_medians() && kind.by(Key::kNode), {"Spread", 8, 6}); }},
    {"device_us", "device", Column::kTime, get<&Row::device_us>, add<&Row::device_us>, always,
     [](Kind kind) { return shown_if(kind.has_device, {"Device", 0}); }},
    {"device_share", "deviceShare", Column::kShare,
     [](const Row& row) { return row.device_us ? std::optional(row.device_share) : std::nullopt; },
     add<&Row::device_share>, always, [](Kind kind) { return shown_if(kind.has_device, {"Share", 3}); }},
    {"total_us", "", Column::kTime, get<&Row::total_us>, add<&Row::total_us>,
     [](Kind kind) { return kind.view.splits_runs() || kind.is_recorded; }, hidden},
    {"flops", "flops", Column::kCount, get<&Row::flops>, nullptr, with_work, hidden, Column::kNull},
    {"bytes", "bytes", Column::kCount, get<&Row::bytes>, nullptr, with_work, hidden, Column::kNull},
    {"gflops_per_s", "gflops", Column::kCount, get<&Row::gflops_per_s>, nullptr, with_work,
     [](Kind kind) { return shown_if(kind.by(Key::kNode), {"GFLOP/s", 9, 2}); }, Column::kNull},
    {"gb_per_s", "gbs", Column::kCount, get<&Row::gb_per_s>, nullptr, with_work,
     [](Kind kind) { return shown_if(kind.by(Key::kNode), {"GB/s", 10, 8}); }, Column::kNull},
    {"at_peak_bytes", "", Column::kBytes, get<&Row::at_peak_bytes>, add<&Row::at_peak_bytes>, always,
     [](Kind kind) { return shown_if(shows_memory(kind), {"At the peak", -3}); }},
    {"live_bytes", "", Column::kBytes, get<&Row::live_bytes>, nullptr, always,
     [](Kind kind) { return shown_if(shows_memory(kind), {"Alive", -2}); }},
    {"output_bytes", "", Column::kBytes, get<&Row::output_bytes>, add<&Row::output_bytes>, always,
     [](Kind kind) { return shown_if(shows_memory(kind), {"Makes", -1}); }},
});

}  // namespace

std::span<const Column> columns() { return kColumns; }

}  // namespace ortprof
