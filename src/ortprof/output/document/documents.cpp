#include "ortprof/output/document/documents.hpp"

namespace ortprof {

Document to_document(const Result& result) {
  return std::visit([](const auto& held) { return to_document(held); }, result);
}

}  // namespace ortprof
