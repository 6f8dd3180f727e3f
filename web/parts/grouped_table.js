import { DataTable } from "./data_table.js";
import { choice, el } from "./dom.js";
import { capitalise } from "./format.js";

/** A card with a table for each of `groupings`, and one filter. `contents` gives a table's rows and columns. */
export function groupedTable(groupings, contents, ...below) {
  const labels = groupings.map((grouping) => capitalise(grouping.label));
  const holder = el("div");
  const filter = el("input", {
    type: "search",
    placeholder: "Filter by name",
    "aria-label": "Filter",
    oninput: () => table.setFilter(filter.value),
  });
  let table;
  const regroup = (at) => {
    table = new DataTable({ nameTitle: labels[at], filter: filter.value, ...contents(groupings[at]) });
    holder.replaceChildren(table.element);
  };
  regroup(0);
  const tools = el("div", { class: "tools" }, choice("Group by", labels, regroup), filter);
  return el("section", { class: "card" }, tools, holder, ...below);
}

export function largestOf(values) {
  return values.reduce((largest, value) => Math.max(largest, value), 0);
}
