#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

#include "ortprof/profile/settings.hpp"

namespace ortprof {

inline constexpr std::string_view kCpuProvider = "CPUExecutionProvider";

/// "CUDA" for "CUDAExecutionProvider".
std::string short_provider_name(std::string_view provider);

/// Whether two spellings, such as "cuda" and "CUDAExecutionProvider", name one provider.
bool same_provider(std::string_view a, std::string_view b);

/// ORT's own name for a provider that ortprof knows. Any other stays as it is.
std::string full_provider_name(std::string_view provider);

/// "NAME:key=value,key=value", as a flag and format version 1 spell it.
std::string to_string(const ProviderRequest& provider);
ProviderRequest parse_provider(std::string_view text);

/// Lower for a provider that is usually faster.
size_t provider_rank(std::string_view provider);

/// Which function of ORT's C API adds a built-in provider to a session.
enum class AppendCall : uint8_t { kByName, kWithObject, kWithObjectV2, kOpenVino };

/// How a provider that compiles the graph can keep the result for a later session.
enum class CompileCacheKind : uint8_t { kNeedsNone, kFolder, kContextModel };

/// What ORT's source says of one provider.
struct ProviderFacts {
  std::string_view name;   ///< without "ExecutionProvider"
  std::string_view title;  ///< in prose
  AppendCall append = AppendCall::kByName;
  std::string_view append_name;  ///< as that function spells it, in every release

  CompileCacheKind cache = CompileCacheKind::kNeedsNone;
  std::string_view cache_folder_option, cache_switch_option;
  std::string_view capture_option;  ///< which makes it record one run and replay it

  std::string_view memory_name;  ///< of its device's OrtMemoryInfo, which ORT tells only from 1.23
  bool has_arena_option = false;
  bool waits_only_on_read = false;  ///< a run, and synchronising, may return before the device is done

  /// What its nodes' times are in a trace that has no device events. Empty if they are the work itself.
  std::string_view host_times;

  bool compiles() const { return cache != CompileCacheKind::kNeedsNone; }
  bool uses_cuda() const { return memory_name == "Cuda"; }
};

/// All is empty for a provider that ortprof does not know.
const ProviderFacts& facts_of(std::string_view provider);

/// For AppendCall::kByName.
std::string append_name_of(std::string_view provider);
/// Before this API, MIGraphX has a function of its own, which takes a struct.
inline constexpr int kMigraphxByNameApi = 23;

/// Takes ortprof's own option "device" out of a plugin's options.
size_t take_device_number(std::map<std::string, std::string>& options);

/// The options that make a provider keep its compiled graph in `folder`. Empty if it has none at that API.
std::map<std::string, std::string> cache_options(const ProviderFacts& provider, const std::string& folder,
                                                 int api_version);

/// The name under which a plugin's library is registered. Some plugins, such as QNN's, take it for their own.
std::string plugin_name_of(const Path& library);

/// Whether a provider turns the graph into code of its own, which can take minutes.
bool compiles_graph(const SessionSettings& settings);

/// Whether a provider is asked to capture a graph of one run, which later runs replay.
bool captures_graph(const SessionSettings& settings);
SessionSettings without_graph_capture(SessionSettings settings);

}  // namespace ortprof
