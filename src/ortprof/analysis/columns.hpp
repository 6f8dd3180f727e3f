#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "ortprof/analysis/rows.hpp"
#include "ortprof/analysis/view.hpp"

// The one table of a row's figures, which text, Markdown, CSV, JSON, the page and Python all read.
namespace ortprof {

/// What decides which columns a table has.
struct TableKind {
  const View& view;
  bool has_device = false;
  bool has_work = false;    ///< the model is known, and with it FLOPs and bytes
  bool is_complete = true;  ///< else a few rows of a longer one, without medians
  bool is_recorded = false;

  bool by(Key key) const { return view.has(key); }
  bool has_medians() const { return is_complete && !by(Key::kRun) && !by(Key::kKernel); }
};

struct Column {
  enum Unit : uint8_t { kWhole, kCount, kTime, kSpread, kShare, kBytes };
  /// What JSON says where a row has no value.
  enum Absence : uint8_t { kLeftOut, kNull };

  /// How a table for people shows it.
  struct Heading {
    const char* text = nullptr;
    int place = 0;        ///< from the left
    int dispensable = 0;  ///< a narrow terminal drops the highest first, and never 0
  };

  std::string_view name;  ///< in JSON, CSV and Python
  std::string_view page_name;
  Unit unit;
  std::optional<double> (*value)(const Row&);
  void (*add)(Row& sum, const Row& row);  ///< null if rows do not add up
  bool (*is_in_data)(const TableKind&);
  Heading (*heading)(const TableKind&);  ///< with no text, it is not shown
  Absence absence = kLeftOut;
};

/// In the order of the data.
std::span<const Column> columns();

}  // namespace ortprof
