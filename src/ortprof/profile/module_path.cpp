#include "ortprof/profile/module_path.hpp"

#include <algorithm>

#include "ortprof/base/text.hpp"

namespace ortprof {

std::string module_of_name(std::string_view node_name) {
  std::string_view path = trim(node_name, "/");
  const auto drop_last = [&] {
    const size_t slash = path.rfind('/');
    const std::string_view last = path.substr(slash + 1);
    path = path.substr(0, slash == path.npos ? 0 : slash);
    return last;
  };
  // ORT names a fused node "ORIGINAL/SomeFusion/", once for each fusion.
  while (contains_any(drop_last(), {"Fusion", "Transformer", "/duplicated"}) && !path.empty()) {
  }
  return std::string(path);
}

std::string common_module(std::span<const std::string> modules) {
  if (modules.empty()) return "";
  std::string common = modules.front() + "/";
  for (const std::string& module : modules) {
    const std::string closed = module + "/";
    common.erase(std::ranges::mismatch(common, closed).in1, common.end());
  }
  const size_t slash = common.rfind('/');
  return common.substr(0, slash == common.npos ? 0 : slash);
}

std::string_view cut_module(std::string_view module, size_t depth) {
  for (size_t at = 0; at < module.size(); ++at) {
    if (module[at] == '/' && --depth == 0) return module.substr(0, at);
  }
  return module;
}

}  // namespace ortprof
