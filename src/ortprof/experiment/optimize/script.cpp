#include "ortprof/experiment/optimize/script.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "ortprof/base/text.hpp"

namespace ortprof {
namespace {

using Names = std::vector<std::string>;

/// A list that wraps between its items. fmt escapes a string in a way that Python reads.
void add_list(Script& script, const std::string& variable, const Names& literals) {
  constexpr size_t kWidth = 110;
  script.push_back(variable + " = [");
  for (const std::string& literal : literals) {
    if (&literal != literals.data() && script.back().size() + literal.size() > kWidth)
      script.emplace_back("   ");
    script.back() +=
        (script.back().ends_with('[') ? "" : " ") + literal + (&literal != &literals.back() ? "," : "");
  }
  script.back() += "]";
}

class ScriptWriter {
 public:
  ScriptWriter(const Recipe& recipe, const ScriptSetting& setting)
      : recipe_(recipe), setting_(setting), survey_(setting.survey) {}

  Script write() && {
    if (setting_.model.empty())
      add("# Set model to the onnx.ModelProto that was optimised.");
    else
      add("model = onnx.load({:?})", setting_.model.string());
    for (const Rewrite rewrite : recipe_.rewrites) add_rewrite(rewrite);
    if (!recipe_.precisions.empty()) prepare();
    // Calibration needs a float model, and a quantiser cannot infer the shapes after a MatMulNBits.
    for (const Precision precision : {Precision::kStaticInt8, Precision::kStaticInt8PerTensor,
                                      Precision::kDynamicInt8, Precision::kDynamicInt8PerTensor,
                                      Precision::kWeights8, Precision::kWeights4, Precision::kFloat16}) {
      if (std::ranges::count(recipe_.precisions, precision) > 0) lower(precision);
    }
    save();
    Script script(imports_.rbegin(), imports_.rend());
    script.emplace_back();
    if (files_ > 0) script.emplace_back("scratch = tempfile.TemporaryDirectory()");
    std::ranges::move(lines_, std::back_inserter(script));
    return script;
  }

 private:
  template <typename... Arguments>
  void add(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    lines_.push_back(fmt::format(format, std::forward<Arguments>(arguments)...));
  }

  std::string new_file() {
    imports_.insert("import tempfile");
    return fmt::format("scratch.name + \"/{}.onnx\"", ++files_);
  }

  void save() {
    const Path& file = setting_.destination;
    if (!survey_.is_large) return add("onnx.save(model, {:?})", file.string());
    imports_.insert("import os, pathlib");
    const std::string name = file.filename();
    add("# onnx would append to an old file of weights, and looks for one in the current folder.");
    if (file.has_parent_path()) add("os.chdir({:?})", file.parent_path().string());
    add("pathlib.Path({:?}).unlink(missing_ok=True)", name + ".data");
    add("onnx.save(model, {:?}, save_as_external_data=True, location={:?})", name, name + ".data");
  }

  void add_rewrite(Rewrite rewrite) {
    if (rewrite == Rewrite::kWeightsOutOfInputs) {
      add("weights = {{weight.name for weight in model.graph.initializer}}");
      add("for given in [given for given in model.graph.input if given.name in weights]:");
      add("    model.graph.input.remove(given)");
    } else if (rewrite == Rewrite::kInt8Arithmetic) {
      add("graphs = [model.graph]");
      add("for node in (node for graph in graphs for node in graph.node):");
      add("    graphs += [attribute.g for attribute in node.attribute if attribute.HasField(\"g\")]");
      add("    if node.op_type == \"MatMulNBits\":");
      add("        for old in [old for old in node.attribute if old.name == \"accuracy_level\"]:");
      add("            node.attribute.remove(old)");
      add("        node.attribute.append(onnx.helper.make_attribute(\"accuracy_level\", 4))");
    } else if (rewrite == Rewrite::kSlim) {
      imports_.insert("import onnxslim");
      add("model = onnxslim.slim(model)");
    } else {
      imports_.insert("from onnxruntime.transformers import optimizer");
      add("model = optimizer.optimize_model(model, opt_level=0).model");
    }
  }

  void prepare() {
    if (survey_.lists_all_weights) {
      add("model.ir_version = 4");
      add_rewrite(Rewrite::kWeightsOutOfInputs);
    }
    if (survey_.has_unnamed_nodes) {
      add("for at, node in enumerate(node for node in model.graph.node if node.op_type != \"Constant\"):");
      add("    node.name = node.name or f\"{{node.op_type}}_{{at}}\"");
    }
    constexpr int kFirstPerChannel = 13, kFirstQuantised = 11;
    const bool needs_newer =
        survey_.opset <
        (std::ranges::any_of(recipe_.precisions, is_static) ? kFirstPerChannel : kFirstQuantised);
    if (survey_.needs_folding) fold();
    if (survey_.shares_gemm_weights) {
      add("# The quantisers transpose a Gemm's weights in place, so each needs its own.");
      add("weights = {{weight.name: weight for weight in model.graph.initializer}}");
      add("for at, node in enumerate(model.graph.node):");
      add(R"(    if node.op_type == "Gemm" and node.input[1] in weights:)");
      add("        model.graph.initializer.append(weights[node.input[1]])");
      add(R"(        node.input[1] = model.graph.initializer[-1].name = f"{{node.input[1]}}_{{at}}")");
    }
    if (needs_newer) add("model = onnx.version_converter.convert_version(model, {})", kFirstPerChannel);
  }

  void fold() {
    imports_.insert("import onnxruntime as ort");
    const std::string before = new_file();
    add("# Fold constants and batch normalisation into the weights.");
    add("onnx.save(model, {}{})", before, survey_.is_large ? ", save_as_external_data=True" : "");
    add("options = ort.SessionOptions()");
    add("options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_BASIC");
    add("options.optimized_model_filepath = {}", new_file());
    if (survey_.is_large)
      add(R"(options.add_session_config_entry("session.optimized_model_external_initializers_file_name", "folded.data"))");
    for (const std::string& library : setting_.op_libraries)
      add("options.register_custom_ops_library({:?})", library);
    add(R"(ort.InferenceSession({}, options, ["CPUExecutionProvider"], disabled_optimizers=["MatMulAddFusion"]))",
        before);
    add("model = onnx.load(options.optimized_model_filepath)");
  }

  /// Of the layers that have this precision, and of those that could still be given it.
  std::array<Names, 2> split_layers(Precision precision) const {
    std::array<Names, 2> names;
    for (size_t at = 0; const Layer& layer : survey_.layers) {
      const Precision own = recipe_.precisions[at++];
      const bool is_done = precision >= Precision::kWeights8 &&
                           (own < precision && own > Precision::kFloat16 && !is_static(own));
      if (!applies_to(precision, layer) || is_done) continue;
      Names& list = names[own == precision ? 0 : 1];
      list.push_back(fmt::format("{:?}", layer.name));
      // These tools turn each Gemm into a MatMul of this name.
      if (layer.op == "Gemm" && !is_static(precision))
        list.push_back(fmt::format("{:?}", layer.name + "_MatMul"));
      for (const std::string& follower : is_static(precision) ? layer.followers : Names())
        list.push_back(fmt::format("{:?}", follower));
    }
    for (const std::string& other : is_static(precision) ? survey_.other_nodes : Names())
      names[1].push_back(fmt::format("{:?}", other));
    return names;
  }

  /// Defines the shorter list of the two, and returns the argument that takes it.
  std::string select(Precision precision, const char* including, const char* excluding) {
    const auto [chosen, others] = split_layers(precision);
    if (others.empty()) return "";
    const bool includes = including != nullptr && chosen.size() < others.size();
    add_list(lines_, includes ? "chosen" : "others", includes ? chosen : others);
    return includes ? fmt::format(", {}=chosen", including) : fmt::format(", {}=others", excluding);
  }

  void quantise(Precision precision) {
    imports_.insert("from onnxruntime import quantization");
    const std::string nodes = select(precision, "nodes_to_quantize", "nodes_to_exclude");
    const std::string result = new_file();
    const std::string common = fmt::format(
        "per_channel={}{}{}",
        precision == Precision::kDynamicInt8 || precision == Precision::kStaticInt8 ? "True" : "False",
        survey_.is_large ? ", use_external_data_format=True" : "", nodes);
    if (is_static(precision)) {
      imports_.insert("import types");
      std::ranges::copy(setting_.samples, std::back_inserter(lines_));
      add("reader = types.SimpleNamespace(get_next=lambda rest=iter(samples): next(rest, None))");
      add("quantization.quantize_static(model, {}, reader, {},", result, common);
      add("    activation_type=quantization.QuantType.QUInt8, op_types_to_quantize={})",
          Names(kStaticOps.begin(), kStaticOps.end()));
    } else {
      add("quantization.quantize_dynamic(model, {}, {},", result, common);
      add(R"(    op_types_to_quantize=["MatMul", "Attention", "LSTM"], extra_options={{"DefaultTensorType": onnx.TensorProto.FLOAT{}}}))",
          std::ranges::any_of(survey_.layers, &Layer::is_in_subgraph) ? R"(, "EnableSubgraph": True)" : "");
    }
    add("model = onnx.load({})", result);
  }

  void lower(Precision precision) {
    if (precision == Precision::kFloat16) {
      imports_.insert("from onnxruntime.transformers import float16");
      add("model = float16.convert_float_to_float16(model, keep_io_types=True{})",
          select(precision, nullptr, "node_block_list"));
    } else if (precision < Precision::kWeights8) {
      quantise(precision);
    } else {
      imports_.insert("from onnxruntime.quantization import matmul_nbits_quantizer as nbits");
      const std::string nodes = select(precision, nullptr, "nodes_to_exclude");
      add("config = nbits.DefaultWeightOnlyQuantConfig({}, is_symmetric=True, accuracy_level=4)",
          precision == Precision::kWeights8 ? "bits=8, block_size=128" : "bits=4, block_size=32");
      add("quantizer = nbits.MatMulNBitsQuantizer(model, algo_config=config{})", nodes);
      if (std::ranges::count(survey_.layers, "Gemm", &Layer::op) > 0)
        add("quantizer.model.replace_gemm_with_matmul()");
      add("quantizer.process()");
      add("model = quantizer.model.model");
    }
  }

  const Recipe& recipe_;
  const ScriptSetting& setting_;
  const ModelSurvey& survey_;
  std::set<std::string> imports_{"import onnx"};
  Script lines_;
  int files_ = 0;
};

/// Python that reads one input from the file `files[place]`. Empty if only ortprof can read it.
std::string read_input(const ChosenSamples::Input& input, size_t place) {
  const std::string ending = lowercase(Path(input.file).extension().string());
  const std::string type = input.type == "float" ? "float32" : input.type;
  if (ending == ".pb")
    return fmt::format("onnx.numpy_helper.to_array(onnx.load_tensor(folder + files[{}])).astype({:?})", place,
                       type);
  if (!is_one_of(ending, {".npy", ".npz"})) return "";
  return fmt::format("numpy.load(folder + files[{}]){}.astype({:?})", place,
                     ending == ".npz" ? fmt::format("[{:?}]", input.array) : "", type);
}

}  // namespace

Script write_script(const Recipe& recipe, const ScriptSetting& setting) {
  return ScriptWriter(recipe, setting).write();
}

Script read_copied_samples(const ChosenSamples& samples) {
  return {"import pathlib",
          fmt::format("samples = ({{tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in "
                      "map(onnx.load_tensor, map(str, pathlib.Path(folder).iterdir()))}} for folder in {})",
                      samples.folders)};
}

Script read_users_samples(const ChosenSamples& samples, std::span<const uint32_t> numbers) {
  Names rows;
  std::set<Names> readers;
  std::optional<std::string> folder;
  for (const ChosenSamples::Input& input : samples.inputs | std::views::join) {
    if (!folder) folder = input.file;
    const std::string common(input.file.begin(), std::ranges::mismatch(input.file, *folder).in1);
    folder = common.substr(0, common.rfind('/') + 1);
  }
  for (const std::vector<ChosenSamples::Input>& inputs : samples.inputs) {
    Names files, entries;
    for (const ChosenSamples::Input& input : inputs) {
      const std::string file = input.file.substr(folder.value_or("").size());
      if (std::ranges::count(files, file) == 0) files.push_back(file);
      const std::string reader =
          read_input(input, static_cast<size_t>(std::ranges::find(files, file) - files.begin()));
      if (reader.empty()) readers.insert(Names());
      entries.push_back(fmt::format("{:?}: {}", input.name, reader));
    }
    rows.push_back(fmt::format("{}", files));
    readers.insert(entries);
  }
  if (readers.size() != 1)
    return {"# Set feeds to the list of all samples, each a dict of arrays.",
            fmt::format("samples = [feeds[at] for at in {}]", numbers.first(rows.size()))};
  Script script{"import numpy", fmt::format("folder = {:?}", folder.value_or(""))};
  add_list(script, "sample_files", rows);
  script.push_back(
      fmt::format("samples = ({{{}}} for files in sample_files)", fmt::join(*readers.begin(), ", ")));
  return script;
}

}  // namespace ortprof
