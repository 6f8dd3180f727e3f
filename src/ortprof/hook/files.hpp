#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

// The hook's own few file operations. None can raise a signal in the program, as a full disk or a limit on
// the size of files would.
namespace ortprof::hook {

/// Leaves no file if it fails.
bool write_file(const std::string& path, std::initializer_list<std::string_view> parts);

/// Shared with all processes, and made of zeros if it is new. Null if that fails.
void* map_shared(const std::string& path, size_t bytes);

/// Empty if there is no such file.
class FileView {
 public:
  explicit FileView(const std::string& path);
  ~FileView();
  FileView(const FileView&) = delete;
  FileView& operator=(const FileView&) = delete;

  std::string_view bytes;
};

/// Empty if there is no such file.
std::string real_path(const char* path);

}  // namespace ortprof::hook
