#include "ortprof/worker/timed_runs.hpp"

#include <atomic>
#include <future>
#include <thread>

#include "ortprof/base/resource_use.hpp"
#include "ortprof/base/watcher.hpp"
#include "ortprof/stats/summary.hpp"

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

/// Hands out requests to its callers. At a rate, the first one also follows a pause, as all others do.
class RequestStream {
 public:
  RequestStream(Workload& workload, const BlockRequest& request) : workload_(workload), request_(request) {}

  struct Served {
    std::vector<float> latency_us;
    std::vector<uint32_t> samples;
    std::vector<double> run_us;  ///< without the wait in the queue, if requests are paced
    double feeding_seconds = 0;
  };

  Served serve(size_t caller, RunObserver* observer) {
    Served served;
    auto last_report = start_;
    for (auto now = start_;;) {
      const uint64_t number = issued_++;
      const bool paced = request_.traffic.rate > 0;
      const auto due =
          paced ? start_ + to_duration(static_cast<double>(number) / request_.traffic.rate) : now;
      if (number >= request_.max_runs || (number >= request_.min_runs && std::max(due, now) >= deadline_))
        return served;
      const uint64_t turn = request_.first_turn + number;
      const uint32_t sample = request_.rotation.sample_at(turn);
      const auto run = [&](InferenceSession& session) {
        if (workload_.steps() > 1 && !paced) served.feeding_seconds += to_us(Clock::now() - now) / 1e6;
        if (paced) wait_until(due);
        if (observer != nullptr) observer->before_run();
        const auto start = Clock::now();
        session.run(caller);
        now = Clock::now();
        return start;
      };
      const auto began = on_step(workload_, sample, run, caller);
      // A request that waits for the one before it is late, and its user sees that.
      served.latency_us.push_back(static_cast<float>(to_us(now - (paced ? due : began))));
      if (workload_.steps() > 1) served.samples.push_back(sample);
      if (paced) served.run_us.push_back(to_us(now - began));
      if (observer != nullptr) observer->after_run(turn % request_.rotation.in_turn, began, now);
      if (caller == 0 && now - last_report > std::chrono::milliseconds(200)) {
        last_report = now;
        report_progress("Measuring", request_.seconds > 0 ? to_us(now - start_) / 1e6 / request_.seconds
                                                          : static_cast<double>(number) / request_.min_runs);
      }
    }
  }

 private:
  Workload& workload_;
  const BlockRequest& request_;
  const Clock::time_point start_ = Clock::now() + to_duration(request_.traffic.interval_seconds());
  const Clock::time_point deadline_ = start_ + to_duration(request_.seconds);
  std::atomic<uint64_t> issued_ = 0;
};

}  // namespace

void UsageMeter::start() {
  around_cpu_ = {};
  cpu_before_ = cpu_clock_.seconds();
  stretch_ = {};
}

Usage UsageMeter::stop() const {
  const double seconds = stretch_.seconds();
  const double cpu = cpu_clock_.seconds() - cpu_before_;
  const double cpu_span = around_cpu_.seconds();
  const double waited = seconds_waiting_for_a_core() - waited_before_;
  return {seconds, cpu * seconds / cpu_span, waited * seconds / around_waiting_.seconds()};
}

std::vector<NamedTensors> outputs_of(InferenceSession& session, SampleInputs& inputs, uint32_t sample) {
  inputs.clear_shared_buffers();
  SampleWorkload workload(session, inputs);
  return on_step(workload, sample, std::mem_fn(&InferenceSession::run_for_outputs));
}

Block time_block(InferenceSession& session, SampleInputs& inputs, const BlockRequest& request,
                 RunObserver* observer) {
  SampleWorkload workload(session, inputs);
  return time_block(workload, request, observer);
}

Block time_block(Workload& workload, const BlockRequest& request, RunObserver* observer) {
  const auto callers = static_cast<size_t>(request.traffic.concurrency);
  workload.set_callers(callers);
  // Its first readings cool the caches, so it is made before the untimed runs.
  UsageMeter meter;
  for (const Stopwatch settling; settling.seconds() < request.settle_seconds;) {
    if (observer != nullptr) observer->before_run();
    on_step(workload, request.rotation.sample_at(request.first_turn + request.rotation.in_turn - 1),
            [](InferenceSession& session) { session.run(); });
  }
  meter.start();
  RequestStream stream(workload, request);
  std::vector<std::future<RequestStream::Served>> others;
  for (size_t caller = 1; caller < callers; ++caller)
    others.push_back(std::async(std::launch::async, &RequestStream::serve, &stream, caller, nullptr));
  auto [latency_us, samples, run_us, feeding_seconds] = stream.serve(0, observer);
  for (auto& other : others) {
    const RequestStream::Served served = other.get();
    std::ranges::copy(served.latency_us, std::back_inserter(latency_us));
    std::ranges::copy(served.samples, std::back_inserter(samples));
    feeding_seconds += served.feeding_seconds;
    std::ranges::copy(served.run_us, std::back_inserter(run_us));
  }
  Block block{.latency_us = std::move(latency_us), .samples = std::move(samples), .usage = meter.stop()};
  // Reading samples is no part of serving them, so that part of the stretch is left out of each figure.
  const double serving = 1 - feeding_seconds / static_cast<double>(callers) / block.usage.seconds;
  for (double* figure : {&block.usage.seconds, &block.usage.cpu_seconds, &block.usage.waiting_seconds})
    *figure *= serving;
  // Each request has one interval to itself, so the stretch counts from when the first was due.
  const double interval = request.traffic.interval_seconds();
  block.usage.seconds =
      std::max(block.usage.seconds - interval, interval * static_cast<double>(block.latency_us.size()));
  if (run_us.empty()) run_us.assign(block.latency_us.begin(), block.latency_us.end());
  block.median_run_us = median(std::move(run_us));
  return block;
}

}  // namespace ortprof
