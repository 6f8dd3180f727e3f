#include "bindings.hpp"
#include "ortprof/api/ortprof.hpp"
#include "ortprof/base/text.hpp"

namespace ortprof {
namespace {

void set_python_error(const char* kind, const std::exception& error) {
  const nb::module_ errors = nb::module_::import_("ortprof._errors");
  PyErr_SetObject(errors.attr(kind).ptr(), errors.attr("with_keywords")(to_str(error.what())).ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const UsageError& error) {
    set_python_error("UsageError", error);
  } catch (const Error& error) {
    set_python_error("Error", error);
  } catch (const std::filesystem::filesystem_error& error) {
    set_python_error("Error", error);
  }
}

}  // namespace
}  // namespace ortprof

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro's own signature
NB_MODULE(core, module) {
  using namespace ortprof;
  // Objects that daemon threads and caches hold at exit are no leak.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  module.attr("version") = to_str(version());
  module.def("printable", [](const std::string& text) { return printable(text); });
  bind_profiles(module);
  bind_results(module);
  bind_events(module);
  bind_run_profiling(module);
}
