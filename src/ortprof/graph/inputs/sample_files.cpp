#include "ortprof/graph/inputs/sample_files.hpp"

#include <algorithm>
#include <set>

#include "ortprof/base/fail.hpp"
#include "ortprof/base/interner.hpp"
#include "ortprof/base/text.hpp"
#include "ortprof/base/watcher.hpp"
#include "ortprof/graph/inputs/input_files.hpp"

namespace ortprof {
namespace fs = std::filesystem;
namespace {

constexpr size_t kMaxSamples = 1'000'000;

std::vector<Path> entries_of(const Path& folder) {
  std::vector<Path> entries;
  for (const Path& entry : fs::directory_iterator(folder)) {
    if (!entry.filename().string().starts_with('.')) entries.push_back(entry);
  }
  std::ranges::sort(entries, is_before_by_number, &Path::native);
  return entries;
}

bool has_ending(const Path& file, std::initializer_list<std::string_view> endings) {
  return is_one_of(lowercase(file.extension().string()), endings) && fs::is_regular_file(file);
}

bool holds_one_tensor(const Path& file) { return has_ending(file, {".pb", ".npy", ".bin", ".raw"}); }

bool is_input_tensor(const Path& file) {
  return holds_one_tensor(file) && !file.stem().string().starts_with("output");
}

/// Of "input_N", "inputN" and "arr_N".
std::optional<size_t> position_in(const std::string& name) {
  const size_t digits = name.find_last_not_of("0123456789") + 1;
  return is_one_of(trim(std::string_view(name).substr(0, digits), "_-"), {"input", "arr"})
             ? parse_number<size_t>(name.substr(digits))
             : std::nullopt;
}

/// Files that feed the same inputs take turns, and make one stream. Streams go in step with each other.
class SampleSorter {
 public:
  explicit SampleSorter(const std::vector<ModelInput>& inputs) : inputs_(inputs) {
    for (const ModelInput& input : inputs) by_name_.emplace(input.name, by_name_.size());
  }

  void add(const InputFile& given) {
    const auto [name, path] = given.input.empty()
                                  ? std::pair(given.input, given.path)
                                  : split_after_input(given.input + "=" + given.path, inputs_);
    if (!fs::is_directory(path)) return add_file(name, path, path);
    name.empty() ? add_folder(path) : add_folder_for(name, path);
  }

  void add_from_memory(const std::vector<InputFile>& files) {
    SampleFiles sample{"sample " + std::to_string(from_memory_.size())};
    for (const InputFile& file : files)
      sample.parts.push_back({index_of(file.input, sample.name), file.path});
    from_memory_.push_back(std::move(sample));
  }

  std::vector<SampleFiles> finish() && {
    if (!from_memory_.empty()) streams_.insert(streams_.begin(), {.samples = std::move(from_memory_)});
    size_t count = 0;
    for (const Stream& stream : streams_) count = std::max(count, stream.samples.size());
    std::vector<SampleFiles> samples(count);
    for (const Stream& stream : streams_) {
      const std::vector<SampleFiles>& own = stream.samples;
      if (own.size() != 1 && own.size() != count) {
        fail("{} is one of {}, but another input has {}. Give each input one file, or as many as the others.",
             own.front().name, count_of(own.size(), "sample"), count);
      }
      for (size_t at = 0; at < count; ++at) add_over(own[at % own.size()], own.size() == count, samples[at]);
    }
    HashMap<std::string, size_t> uses;
    for (const SampleFiles& sample : samples) ++uses[sample.name];
    for (SampleFiles& sample : samples) {
      if (uses[sample.name] < 2 || sample.parts.empty()) continue;
      const Path& file = sample.parts.front().file;
      sample.name = file.filename() == sample.name ? file : file.parent_path();
    }
    return samples;
  }

 private:
  struct Stream {
    std::set<size_t> inputs;
    bool is_of_one_input = false;
    std::vector<SampleFiles> samples;
  };

  /// A later stream replaces what an earlier one gave the same input.
  static void add_over(const SampleFiles& more, bool gives_the_name, SampleFiles& sample) {
    std::erase_if(sample.parts, [&](const SampleFiles::Part& part) {
      return std::ranges::count(more.parts, part.input, &SampleFiles::Part::input) > 0;
    });
    if (sample.parts.empty()) sample.name.clear();
    if (gives_the_name && sample.name.empty()) sample.name = more.name;
    std::ranges::copy(more.parts, std::back_inserter(sample.parts));
  }

  size_t index_of(const std::string& name, std::string_view context) const {
    return static_cast<size_t>(&find_input(inputs_, name, context) - inputs_.data());
  }

  /// The input that a stored name means: its own, or one by position.
  std::optional<size_t> input_called(const std::string& name) const {
    if (by_name_.contains(name)) return by_name_.at(name);
    const std::optional<size_t> position = position_in(name);
    return position && *position < inputs_.size() ? position : std::nullopt;
  }

  std::optional<size_t> input_for_file(const Path& file) const {
    const std::string stored = stored_name(file);
    return by_name_.contains(stored) ? by_name_.at(stored) : input_called(file.stem().string());
  }

  void add_to_stream(SampleFiles sample, bool is_of_one_input) {
    const auto feeds_the_same = [&](const Stream& stream) {
      return stream.is_of_one_input == is_of_one_input &&
             std::ranges::any_of(sample.parts, [&](const SampleFiles::Part& part) {
               return stream.inputs.contains(part.input);
             });
    };
    auto stream = std::ranges::find_if(streams_, feeds_the_same);
    if (stream == streams_.end()) stream = streams_.insert(stream, {.is_of_one_input = is_of_one_input});
    for (const SampleFiles::Part& part : sample.parts) stream->inputs.insert(part.input);
    if (is_of_one_input && !stream->samples.empty() &&
        inputs_[sample.parts.front().input].container == Container::kSequence)
      return stream->samples.front().parts.push_back(sample.parts.front());
    if (stream->samples.size() == kMaxSamples)
      fail("there are more than {}, which is ortprof's limit.", count_of(kMaxSamples, "sample"));
    stream->samples.push_back(std::move(sample));
    if (stream->samples.size() % 1000 == 0) report_progress("Listing samples", 0);
  }

  SampleFiles read_archive(const Path& file, const std::string& label) const {
    SampleFiles sample{label};
    const std::vector<std::string> arrays = arrays_in(file);
    const bool feeds_all = std::ranges::all_of(
        inputs_, [&](const ModelInput& input) { return std::ranges::count(arrays, input.name) > 0; });
    for (const std::string& key : arrays) {
      const std::optional<size_t> input = input_called(key);
      // An array that matches nothing may be an expected output, but only once every input is fed.
      if (!input && feeds_all) continue;
      sample.parts.push_back(
          {input ? *input : index_of(arrays.size() == 1 && inputs_.size() == 1 ? "" : key, file.string()),
           file, key});
    }
    if (sample.parts.empty()) fail("{} holds no array for the model's inputs.", file.string());
    return sample;
  }

  void add_file(const std::string& name, const Path& file, const std::string& label) {
    const bool is_archive = kind_of(file) == FileKind::kNpz;
    if (is_archive && name.empty()) return add_to_stream(read_archive(file, label), false);
    const std::vector<std::string> arrays = is_archive ? arrays_in(file) : std::vector<std::string>{""};
    const std::optional<size_t> input = name.empty() ? input_for_file(file) : std::nullopt;
    const bool is_whole_sample =
        name.empty() && inputs_.size() == 1 && inputs_.front().container != Container::kSequence;
    add_to_stream(
        {label,
         {{input ? *input : index_of(name, "--input"), file, arrays.size() == 1 ? arrays.front() : name}}},
        !is_whole_sample);
  }

  /// With no parts unless the folder is one sample, whose files bear the inputs' names or positions.
  SampleFiles read_folder(const Path& folder) const {
    SampleFiles sample{(folder / "").parent_path().filename().string()};
    std::set<size_t> fed;
    for (const Path& file : entries_of(folder)) {
      const std::string stem = file.stem().string();
      if (!holds_one_tensor(file) || (stem.starts_with("output") && !by_name_.contains(stem))) continue;
      const std::optional<size_t> input = input_for_file(file);
      const bool is_one_too_many =
          input ? !fed.insert(*input).second && inputs_[*input].container != Container::kSequence
                : position_in(stem).has_value();
      if (is_one_too_many && inputs_.size() == 1) return {};
      if (is_one_too_many)
        fail("{} feeds no input of its own. The model has {}, numbered from 0.", file.string(),
             count_of(inputs_.size(), "input"));
      if (input) sample.parts.push_back({*input, file});
    }
    return sample;
  }

  void add_folder(const Path& folder) {
    if (inputs_.empty()) return;
    if (SampleFiles sample = read_folder(folder); !sample.parts.empty()) {
      if (std::ranges::count_if(entries_of(folder),
                                [](const Path& file) { return has_ending(file, {".npz"}); }) > 1)
        fail(
            "{} holds .npz samples, and also {} for one input. Move that out, and give it with an --input of "
            "its own.",
            folder.string(), sample.parts.front().file.filename().string());
      return add_to_stream(std::move(sample), false);
    }
    size_t found = 0;
    for (const Path& entry : entries_of(folder)) {
      if (SampleFiles sample = fs::is_directory(entry) ? read_folder(entry) : SampleFiles();
          !sample.parts.empty()) {
        add_to_stream(std::move(sample), false);
      } else if (has_ending(entry, {".npz"}) || (inputs_.size() == 1 && is_input_tensor(entry))) {
        add_file("", entry, entry.filename().string());
      } else if (fs::is_directory(entry) && std::ranges::any_of(entries_of(entry), is_input_tensor)) {
        fail("{} holds no file that is named after one of the model's inputs, or input_0.", entry.string());
      } else {
        continue;
      }
      ++found;
    }
    if (found > 0) return;
    fail(
        "{} holds no input. Put an .npz file or a test_data_set_N folder in it for each sample, or name its "
        "files input_0.pb, input_1.pb, or after the model's inputs.",
        folder.string());
  }

  void add_folder_for(const std::string& name, const Path& folder) {
    std::vector<Path> files = entries_of(folder);
    std::erase_if(files,
                  [](const Path& file) { return !holds_one_tensor(file) && !has_ending(file, {".npz"}); });
    if (files.empty()) fail("{} holds no .npy, .npz, .pb, .bin or .raw file.", folder.string());
    for (const Path& file : files) add_file(name, file, file.filename().string());
  }

  const std::vector<ModelInput>& inputs_;
  HashMap<std::string, size_t> by_name_;
  std::vector<Stream> streams_;
  std::vector<SampleFiles> from_memory_;
};

}  // namespace

void SampleFiles::attach_to(std::vector<ModelInput>& inputs) const {
  for (const Part& part : parts) attach_file(part.file, part.array, inputs[part.input]);
}

std::vector<SampleFiles> list_samples(const InputRequest& request, const std::vector<ModelInput>& inputs) {
  SampleSorter sorter(inputs);
  for (const InputFile& file : request.files) sorter.add(file);
  for (const std::vector<InputFile>& files : request.samples) sorter.add_from_memory(files);
  return std::move(sorter).finish();
}

std::optional<Path> find_test_data(const Path& model) {
  const Path folder = model.parent_path() / "test_data_set_0";
  std::error_code unreachable;
  return fs::is_directory(folder, unreachable) ? std::optional(folder) : std::nullopt;
}

}  // namespace ortprof
