#include "ortprof/base/ordered_pipeline.hpp"

#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "ortprof/base/watcher.hpp"

namespace ortprof {
namespace {

class Schedule {
 public:
  explicit Schedule(const OrderedPipeline& pipeline) : pipeline_(pipeline), slots_(pipeline.window) {}

  void lead() {
    std::unique_lock lock(mutex_);
    while (!exhausted_ || consumed_ < begun_) {
      lock.unlock();
      check_interrupt();
      lock.lock();
      if (Slot& slot = slots_[consumed_ % slots_.size()]; slot.made) {
        if (slot.failure) std::rethrow_exception(slot.failure);
        slot.made = false;
        lock.unlock();
        pipeline_.consume(consumed_);
        lock.lock();
        ++consumed_;
        changed_.notify_all();
      } else if (can_begin()) {
        make_next(lock, 0);
      } else if (!exhausted_ || consumed_ < begun_) {
        changed_.wait_for(lock, std::chrono::milliseconds(50));
      }
    }
  }

  void help(size_t thread, const std::stop_token& stop) {
    const HelperWatcher watcher(stop);
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, stop, [&] { return can_begin(); }) && !stop.stop_requested())
      make_next(lock, thread);
  }

 private:
  struct Slot {
    bool made = false;
    std::exception_ptr failure;
  };

  /// Frees a helper that waits for input when the leader gives up.
  struct HelperWatcher : Watcher {
    explicit HelperWatcher(std::stop_token token) : stop(std::move(token)) {}
    bool wants_to_stop() override { return stop.stop_requested(); }
    std::stop_token stop;
  };

  bool can_begin() const { return !beginning_ && !exhausted_ && begun_ < consumed_ + slots_.size(); }

  void make_next(std::unique_lock<std::mutex>& lock, size_t thread) {
    const size_t item = begun_;
    std::exception_ptr failure;
    const auto unlocked = [&](const auto& step) {
      lock.unlock();
      try {
        step();
      } catch (...) {
        failure = std::current_exception();
      }
      lock.lock();
    };
    bool exists = true;
    beginning_ = true;
    unlocked([&] { exists = pipeline_.begin(item); });
    beginning_ = false;
    exhausted_ = !exists || failure;
    begun_ += exists ? 1 : 0;
    changed_.notify_all();
    if (!exists) return;
    if (!failure) unlocked([&] { pipeline_.make(item, thread); });
    slots_[item % slots_.size()] = {true, failure};
    changed_.notify_all();
  }

  const OrderedPipeline& pipeline_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::vector<Slot> slots_;
  size_t begun_ = 0;
  size_t consumed_ = 0;
  bool beginning_ = false;
  bool exhausted_ = false;
};

}  // namespace

void OrderedPipeline::run() const {
  Schedule schedule(*this);
  std::vector<std::jthread> helpers;
  for (size_t thread = 1; thread < threads; ++thread) {
    helpers.emplace_back([&schedule, thread](const std::stop_token& stop) { schedule.help(thread, stop); });
  }
  schedule.lead();
}

}  // namespace ortprof
