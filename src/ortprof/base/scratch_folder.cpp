#include "ortprof/base/scratch_folder.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <random>

#include "ortprof/base/environment.hpp"
#include "ortprof/base/fail.hpp"

namespace ortprof {
namespace fs = std::filesystem;
namespace {

/// The read ends when this process does. A dying worker may still add a file, so one try is not enough.
constexpr const char* kJanitorScript =
    R"(trap '' HUP INT TERM; read -r _ <&3; for _ in 1 2 3 4 5; do rm -rf -- "$FOLDER" && exit; sleep 1; done)";

Path unused_path() {
  const std::string chosen = environment_variable("TMPDIR");
  const Path root = chosen.empty() ? "/tmp" : chosen;
  if (std::error_code absent; !fs::is_directory(root, absent))
    fail("there is no temporary folder at {:?}. Set TMPDIR to a folder that exists.", root.string());
  std::random_device random;
  return fs::absolute(root) / fmt::format("ortprof-{:08x}{:08x}", random(), random());
}

}  // namespace

ScratchFolder::ScratchFolder() : path_(unused_path()) {
  // The janitor starts first, so that the folder is never there without it. A minimal image has no shell.
  if (fs::exists("/bin/sh"))
    janitor_.emplace(std::vector<std::string>{"/bin/sh", "-c", kJanitorScript}, "/dev/null",
                     std::vector{"FOLDER=" + path_.string()});
  if (::mkdir(path_.c_str(), S_IRWXU) == 0) return;
  fail_with_errno(
      fmt::format("cannot make a folder in {} (TMPDIR chooses another place)", path_.parent_path().string()));
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace ortprof
