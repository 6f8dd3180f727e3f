#pragma once

#include <exception>
#include <string>
#include <string_view>
#include <utility>

namespace ortprof {

class Interrupted : public std::exception {
 public:
  const char* what() const noexcept override { return "interrupted"; }
};

/// While it lives, hears of the progress of long work on its own thread, and can stop that work.
class Watcher {
 public:
  Watcher();
  virtual ~Watcher();
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;

  /// `fraction` runs from 0 to 1 within each stage. By default, both ask the watcher made before.
  virtual void on_progress(std::string_view stage, double fraction);
  /// Asked many times a second.
  virtual bool wants_to_stop();

 private:
  Watcher* outer_;
};

/// Shows all work while it lives as one step of several, so that the bar only rises.
class Step final : public Watcher {
 public:
  Step(std::string stage, size_t done, size_t steps);
  void on_progress(std::string_view /*stage*/, double /*fraction*/) override {
    Watcher::on_progress(stage_, fraction_);
  }

 private:
  std::string stage_;
  double fraction_;
};

void report_progress(std::string_view stage, double fraction);

/// Throws `Interrupted` if a watcher of this thread wants to stop.
void check_interrupt();

}  // namespace ortprof
