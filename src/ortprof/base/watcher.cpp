#include "ortprof/base/watcher.hpp"

#include <algorithm>
#include <utility>

namespace ortprof {
namespace {
thread_local Watcher* current = nullptr;
}

Watcher::Watcher() : outer_(std::exchange(current, this)) {}

Watcher::~Watcher() { current = outer_; }

void Watcher::on_progress(std::string_view stage, double fraction) {
  if (outer_ != nullptr) outer_->on_progress(stage, fraction);
}

bool Watcher::wants_to_stop() { return outer_ != nullptr && outer_->wants_to_stop(); }

Step::Step(std::string stage, size_t done, size_t steps)
    : stage_(std::move(stage)), fraction_(static_cast<double>(done) / static_cast<double>(steps)) {
  Watcher::on_progress(stage_, fraction_);
}

void report_progress(std::string_view stage, double fraction) {
  if (current != nullptr) current->on_progress(stage, std::clamp(fraction, 0.0, 1.0));
}

void check_interrupt() {
  if (current != nullptr && current->wants_to_stop()) throw Interrupted();
}

}  // namespace ortprof
