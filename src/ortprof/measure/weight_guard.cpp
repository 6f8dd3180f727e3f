#include "ortprof/measure/weight_guard.hpp"

#include <algorithm>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/measure/worker_process.hpp"

namespace ortprof {
namespace fs = std::filesystem;
namespace {

bool is_same_file(const Path& a, const Path& b) {
  std::error_code absent;
  return fs::equivalent(a, b, absent);
}

std::vector<std::string> models_using(const Path& file, std::span<const Path> more_models) {
  std::vector<std::string> models;
  std::error_code unreachable;
  for (const Path& model : more_models) {
    if (fs::is_regular_file(model, unreachable)) models.push_back(model.string());
  }
  // External data must lie in its model's folder or below.
  for (Path place = fs::weakly_canonical(fs::absolute(file), unreachable); place.has_relative_path();) {
    place = place.parent_path();
    for (const auto& entry : fs::directory_iterator(place, unreachable)) {
      if (lowercase(entry.path().extension().string()) == ".onnx" && entry.is_regular_file(unreachable))
        models.push_back(entry.path().string());
    }
  }
  if (models.empty()) return {};
  std::vector<std::string> users;
  for (size_t at = 0; const auto& files : WorkerProcess({}).weight_files(models)) {
    if (std::ranges::any_of(files, [&](const Path& used) { return is_same_file(used, file); }))
      users.push_back(models[at]);
    ++at;
  }
  return users;
}

[[noreturn]] void refuse(const Path& destination, const std::string& model) {
  fail("{} holds the weights of {}, and ortprof never overwrites those. Choose another name.",
       destination.string(), model);
}

}  // namespace

void check_not_weights(const Path& destination, std::span<const Path> models) {
  if (std::error_code absent; !fs::is_regular_file(destination, absent)) return;
  for (const std::string& user : models_using(destination, models)) refuse(destination, user);
}

/// For the file of weights that goes with `model`, which is about to be replaced too. Fails unless that file
/// is new, or only `model` uses it.
static void check_own_weights(const Path& destination, const Path& model) {
  if (std::error_code absent; !fs::exists(destination, absent)) return;
  const std::vector<std::string> users = models_using(destination, {&model, 1});
  for (const std::string& user : users) {
    if (!is_same_file(user, model)) refuse(destination, user);
  }
  if (users.empty()) {
    fail(
        "the weights of {} would replace {}, which may be another model's. Remove it, or choose another "
        "name.",
        model.string(), destination.string());
  }
}

void copy_model(const Path& model, const Path& destination, std::span<const Path> inputs) {
  std::vector<Path> files;
  for (const auto& entry : std::filesystem::directory_iterator(model.parent_path())) {
    check_destination(destination.parent_path() / entry.path().filename(), inputs);
    if (entry.path() != model)
      check_own_weights(destination.parent_path() / entry.path().filename(), destination);
    files.insert(entry.path() == model ? files.end() : files.begin(),
                 entry.path());  // a model never lacks its weights
  }
  for (const Path& file : files) copy_atomically(file, destination.parent_path() / file.filename());
}

}  // namespace ortprof
