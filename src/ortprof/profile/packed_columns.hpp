#pragma once

#include <nlohmann/json.hpp>

#include <bit>
#include <cstring>
#include <functional>

#include "ortprof/base/encoding.hpp"
#include "ortprof/base/fail.hpp"

// A long list is stored as one string for each member: base64 of zstd of the values.
namespace ortprof {

static_assert(std::endian::native == std::endian::little, "columns are stored as they lie in memory");

struct ColumnWriter {
  nlohmann::json& table;
  void operator()(const char* name, const auto& rows, auto member) const {
    using Value = std::remove_cvref_t<std::invoke_result_t<decltype(member), decltype(rows[0])>>;
    std::string bytes(rows.size() * sizeof(Value), '\0');
    for (char* next = bytes.data(); const auto& row : rows) {
      std::memcpy(next, &std::invoke(member, row), sizeof(Value));
      next += sizeof(Value);
    }
    table[nlohmann::json::json_pointer(name)] = base64_encode(zstd_compress(bytes));
  }
};

/// A column that is missing leaves its member as it is.
struct ColumnReader {
  const nlohmann::json& table;
  void operator()(const char* name, auto& rows, auto member) const {
    using Value = std::remove_cvref_t<std::invoke_result_t<decltype(member), decltype(rows[0])>>;
    const nlohmann::json::json_pointer place(name);
    if (!table.contains(place)) return;
    const std::string frame = base64_decode(table.at(place).get_ref<const std::string&>());
    const size_t size = zstd_expanded_size(frame);
    if (rows.empty()) rows.resize(size / sizeof(Value));
    if (size != rows.size() * sizeof(Value)) fail("its column {} has the wrong length", name);
    const std::string bytes = zstd_decompress(frame);
    for (const char* next = bytes.data(); auto& row : rows) {
      std::memcpy(&std::invoke(member, row), next, sizeof(Value));
      next += sizeof(Value);
    }
  }
};

}  // namespace ortprof
