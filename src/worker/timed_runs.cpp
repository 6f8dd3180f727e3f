#include "ortprof/worker/timed_runs.hpp"

#include <atomic>
#include <future>
#include <thread>

#include "ortprof/base/resource_use.hpp"
#include "ortprof/base/watcher.hpp"

namespace ortprof {
namespace {

Clock::duration to_duration(double seconds) {
  return std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}

/// A sleep ends late, and that would count as latency.
void wait_until(Clock::time_point due) {
  constexpr auto kSpin = std::chrono::microseconds(200);
  constexpr auto kLongestNap = std::chrono::milliseconds(200);
  for (auto now = Clock::now(); now < due; now = Clock::now()) {
    if (due - now > kSpin) std::this_thread::sleep_until(std::min(due - kSpin, now + kLongestNap));
  }
}

/// Hands out requests to its callers.
class RequestStream {
 public:
  RequestStream(Session& session, const BlockRequest& request) : session_(session), request_(request) {}

  std::vector<float> serve(size_t caller, RunObserver* observer) {
    std::vector<float> latencies;
    auto last_report = start_;
    for (auto now = start_;;) {
      const uint64_t number = issued_++;
      const bool paced = request_.traffic.rate > 0;
      const auto due =
          paced ? start_ + to_duration(static_cast<double>(number) / request_.traffic.rate) : now;
      if (number >= request_.max_runs || (number >= request_.min_runs && std::max(due, now) >= deadline_))
        return latencies;
      if (paced) wait_until(due);
      if (observer != nullptr) observer->before_run();
      const auto began = Clock::now();
      session_.run(caller);
      now = Clock::now();
      // A request that waits for the one before it is late, and its user sees that.
      latencies.push_back(static_cast<float>(to_us(now - (paced ? due : began))));
      if (observer != nullptr) observer->after_run(began, now);
      if (caller == 0 && now - last_report > std::chrono::milliseconds(200)) {
        last_report = now;
        report_progress("Measuring", request_.seconds > 0 ? to_us(now - start_) / 1e6 / request_.seconds
                                                          : static_cast<double>(number) / request_.min_runs);
      }
    }
  }

 private:
  Session& session_;
  const BlockRequest& request_;
  const Clock::time_point start_ = Clock::now();
  const Clock::time_point deadline_ = start_ + to_duration(request_.seconds);
  std::atomic<uint64_t> issued_ = 0;
};

}  // namespace

Block time_block(Session& session, const BlockRequest& request, RunObserver* observer) {
  const auto callers = static_cast<size_t>(request.traffic.concurrency);
  if (request.max_runs > 0) session.set_callers(callers);
  const double waited_before = seconds_waiting_for_a_core();
  const Stopwatch whole;
  for (const Stopwatch settling; settling.seconds() < request.settle_seconds;) {
    if (observer != nullptr) observer->before_run();
    session.run();
  }

  // A system call may cost the core, so none falls in the timed stretch.
  const double cpu_before = cpu_seconds();
  const Stopwatch timed;
  RequestStream stream(session, request);
  std::vector<std::future<std::vector<float>>> others;
  for (size_t caller = 1; caller < callers; ++caller)
    others.push_back(std::async(std::launch::async, &RequestStream::serve, &stream, caller, nullptr));
  Block block{.latency_us = stream.serve(0, observer)};
  for (auto& other : others) std::ranges::copy(other.get(), std::back_inserter(block.latency_us));
  const double seconds = timed.seconds();
  const double cpu = cpu_seconds() - cpu_before;
  // Reading the wait would cool the caches, so it spans the untimed runs too, and the timed ones get their
  // part.
  const double waited = seconds_waiting_for_a_core() - waited_before;
  block.usage = {seconds, cpu, waited * seconds / whole.seconds()};
  return block;
}

}  // namespace ortprof
