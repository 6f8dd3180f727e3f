#include "ortprof/output/sharing.hpp"

#include <algorithm>

#include "ortprof/base/identity.hpp"

namespace ortprof {
namespace {

// Each of these calls `visit` with the strings that may hold a path. The names of nodes only look like paths.

void visit_all(auto& texts, const auto& visit) { std::ranges::for_each(texts, visit); }

void visit_notes(auto& notes, const auto& visit) {
  for (auto& note : notes) visit(note.message);
}

void visit_settings(auto& settings, const auto& visit) {
  for (auto* list : {&settings.providers, &settings.op_libraries, &settings.plugins}) visit_all(*list, visit);
  for (auto& [key, value] : settings.config) visit(value);
}

void visit_profile(auto& profile, const auto& visit) {
  visit(profile.saved_as);
  for (auto& source : profile.sources) visit(source.name);
  visit_notes(profile.notes, visit);
  if (!profile.measurement) return;
  visit(profile.measurement->model);
  visit(profile.measurement->runtime.path);
  visit_settings(profile.measurement->settings, visit);
  for (auto& trial : profile.measurement->remedy_trials) visit(trial.failure);
}

class Masker {
 public:
  void operator()(std::string& text) const { text = mask_(std::move(text)); }

  void operator()(Finding& finding) const {
    for (std::string* text : {&finding.flags, &finding.python, &finding.cpp}) (*this)(*text);
    if (finding.trial) (*this)(finding.trial->failure);
  }

  void operator()(Report& report) const {
    visit_notes(report.notes, std::cref(*this));
    visit_all(report.findings, std::cref(*this));
    // A profile can be large, so it is copied only if it has something to hide.
    bool changes = false;
    visit_profile(*report.profile, [&](const std::string& text) { changes |= mask_(text) != text; });
    if (!changes) return;
    const auto profile = std::make_shared<Profile>(*report.profile);
    visit_profile(*profile, std::cref(*this));
    report.profile = profile;
  }

  void operator()(Sweep& sweep) const {
    for (Sweep::Point& point : sweep.points) (*this)(point.report);
    visit_notes(sweep.failures, std::cref(*this));
  }

  void operator()(Comparison& comparison) const {
    visit_all(comparison.sides, std::cref(*this));
    visit_all(comparison.labels, std::cref(*this));
    visit_all(comparison.findings, std::cref(*this));
    visit_notes(comparison.notes, std::cref(*this));
  }

  void operator()(Tuning& tuning) const {
    (*this)(tuning.model);
    for (auto* list : {&tuning.baseline_flags, &tuning.best_flags, &tuning.python, &tuning.cpp})
      visit_all(*list, std::cref(*this));
    for (Trial& trial : tuning.trials) {
      (*this)(trial.change);
      (*this)(trial.detail);
    }
    visit_notes(tuning.notes, std::cref(*this));
  }

  void operator()(RuntimeList& list) const {
    for (RuntimeList::Entry& entry : list.entries) {
      (*this)(entry.details.runtime.path);
      (*this)(entry.failure);
      for (auto& [provider, reason] : entry.details.unloadable) (*this)(reason);
    }
  }

 private:
  IdentityMask mask_;
};

}  // namespace

Result for_sharing(Result result) {
  std::visit(Masker(), result);
  return result;
}

}  // namespace ortprof
