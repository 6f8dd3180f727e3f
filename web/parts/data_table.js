import { el } from "./dom.js";
import { formatCount } from "./format.js";

const pageOfRows = 100;
const pageOfChildren = 20;
const fewEnoughToOpen = 5;
const nameOrder = new Intl.Collator("en", { numeric: true });

/**
 * A table to sort, filter and open. It shows a page of rows at a time, so its size does not slow it.
 *
 * A column is { title, value(row), show(value, row), kind }. A row is { name, also?, children?(), details?() },
 * where the filter also searches `also`. `sums` are rows that stay at the end.
 */
export class DataTable {
  constructor({ nameTitle, columns, rows, sums = [], filter }) {
    this.columns = [{ title: nameTitle, value: (row) => row.name, kind: "name" }, ...columns];
    this.root = { children: () => rows, limit: pageOfRows };
    this.sums = sums;
    this.headers = this.columns.map((column) => {
      const button = column.title && el("button", { onclick: () => this.sortBy(column) }, column.title);
      return el("th", { class: column.kind ?? "number", scope: "col" }, button);
    });
    this.body = el("tbody");
    const head = el("thead", {}, el("tr", {}, this.headers));
    this.element = el("div", { class: "scroll" }, el("table", { class: "data" }, head, this.body));
    this.setFilter(filter);
  }

  setFilter(text) {
    this.patterns = text
      .toLowerCase()
      .split("|")
      .map((part) => part.trim())
      .filter(Boolean);
    this.render();
  }

  sortBy(column) {
    const isText = column.kind?.includes("name");
    const ascending = this.order?.column === column ? !this.order.ascending : Boolean(isText);
    const compare = isText ? nameOrder.compare : (a, b) => a - b;
    this.order = { column, ascending, compare };
    for (const header of this.headers) header.removeAttribute("aria-sort");
    this.headers[this.columns.indexOf(column)].setAttribute(
      "aria-sort",
      ascending ? "ascending" : "descending",
    );
    this.render();
  }

  matches(row) {
    row.searched ??= `${row.name}\n${row.also ?? ""}`.toLowerCase();
    return this.patterns.length === 0 || this.patterns.some((pattern) => row.searched.includes(pattern));
  }

  childrenOf(row) {
    row.made ??= row.children?.() ?? [];
    return row.made;
  }

  /** Rows with no value come last either way. */
  sorted(rows) {
    if (!this.order) return rows;
    const { column, ascending, compare } = this.order;
    const keyed = rows.map((row) => ({ row, key: column.value(row) }));
    keyed.sort(({ key: a }, { key: b }) =>
      a == null || b == null ? (a == null) - (b == null) : ascending ? compare(a, b) : compare(b, a),
    );
    return keyed.map(({ row }) => row);
  }

  wideLine(kind, depth, content) {
    return el(
      "tr",
      { class: kind, style: `--depth:${depth}` },
      el("td", { colspan: this.columns.length }, content),
    );
  }

  line(row, depth, isOpen, kind) {
    const toggle = () => {
      row.open = !isOpen;
      this.render(row);
    };
    const opens = row.children || row.details;
    const name = opens
      ? el("button", { "aria-expanded": Boolean(isOpen) }, row.name)
      : el("span", {}, row.name);
    const cells = this.columns.map((column, at) =>
      el("td", { class: column.kind ?? "number" }, at === 0 ? name : column.show(column.value(row), row)),
    );
    if (row === this.focusedRow) this.focusTarget = name;
    const opening = opens ? { class: `opens ${kind ?? ""}`, onclick: toggle } : { class: kind };
    return el("tr", { style: `--depth:${depth}`, ...opening }, cells);
  }

  addLines(parent, depth, isFiltered, lines) {
    const holdsMatch = (row) =>
      this.matches(row) || this.childrenOf(row).some((child) => this.matches(child));
    const all = this.childrenOf(parent);
    const rows = this.sorted(isFiltered ? all.filter(holdsMatch) : all);
    const limit = parent.limit ?? pageOfChildren;
    for (const row of rows.slice(0, limit)) {
      const onlyInside = isFiltered && !this.matches(row);
      const isOpen = row.open ?? (onlyInside && rows.length <= fewEnoughToOpen);
      lines.push(this.line(row, depth, isOpen, row.tone));
      if (isOpen && row.details) lines.push(this.wideLine("details", depth, row.details()));
      else if (isOpen) this.addLines(row, depth + 1, onlyInside, lines);
    }
    if (rows.length <= limit) return;
    const onclick = () => {
      parent.limit = limit + pageOfRows;
      this.render(rows[limit]);
    };
    const text = `Show more (${formatCount(rows.length - limit)} left)`;
    lines.push(this.wideLine("more", depth, el("button", { class: "link", onclick }, text)));
  }

  render(focusedRow) {
    Object.assign(this, { focusedRow, focusTarget: undefined });
    const isFiltered = this.patterns.length > 0;
    const lines = [];
    this.addLines(this.root, 0, isFiltered, lines);
    if (lines.length === 0) lines.push(this.wideLine("quiet more", 0, "No row matches."));
    if (!isFiltered) lines.push(...this.sums.map((row) => this.line(row, 0, false, "quiet")));
    this.body.replaceChildren(...lines);
    this.focusTarget?.focus({ preventScroll: true });
  }
}
