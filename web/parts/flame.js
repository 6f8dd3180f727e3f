import { caption, el, whenSized } from "./dom.js";
import { firstEndingAfter, paintFlame, rowAt, stackRows } from "./flame_canvas.js";
import { hideTooltip, showTooltip } from "./tooltip.js";

const shortestViewUs = 0.01;
const dragPixels = 4;
// A browser draws nothing on a canvas much taller than this.
const mostRows = 160;

/**
 * Rows of boxes along time, to zoom and pan. A row is { heading?, boxes }, and a box is
 * { start, length, name, colour, opens? }. Selecting a box that opens also zooms to it.
 */
export class Flame {
  constructor({ label, rows, total, describe, onSelect }) {
    Object.assign(this, { rows: rows.slice(0, mostRows), total: total || 1, describe, onSelect });
    this.view = { from: 0, to: this.total, height: stackRows(this.rows) };
    this.canvas = el("canvas", {
      style: `height:${this.view.height}px`,
      tabindex: 0,
      role: "application",
      "aria-label": `${label}. The arrow keys select, Enter zooms and Escape resets.`,
      onpointerdown: (event) => this.press(event),
      onpointermove: (event) => this.move(event),
      onclick: (event) => this.dragged || this.select(this.hit(event), true),
      ondblclick: (event) => this.zoomTo(this.hit(event)?.box),
      onwheel: (event) => this.wheel(event),
      onkeydown: (event) => this.key(event),
      onpointerleave: hideTooltip,
      onblur: hideTooltip,
    });
    const button = (text, name, onclick) => el("button", { "aria-label": name, onclick }, text);
    this.controls = el(
      "div",
      { class: "choice" },
      button("−", "Zoom out", () => this.zoom(2)),
      button("+", "Zoom in", () => this.zoom(0.5)),
      button("Reset", "Reset zoom", () => this.show(0, this.total)),
    );
    const hidden = rows.length - this.rows.length;
    this.element = el("div", {}, this.canvas, hidden > 0 && caption(`${hidden} more rows are left out.`));
    whenSized(this.canvas, (width) => this.update({ width }));
    addEventListener("themechange", () => this.update({}));
  }

  update(change) {
    Object.assign(this.view, change);
    if (this.view.width) paintFlame(this.canvas, this.rows, this.view);
  }

  show(start, length) {
    const span = Math.min(this.total, Math.max(length, shortestViewUs));
    const from = Math.max(0, Math.min(start, this.total - span));
    this.update({ from, to: from + span });
  }

  get span() {
    return this.view.to - this.view.from;
  }

  zoom(factor, fraction = 0.5) {
    this.show(this.view.from + fraction * this.span * (1 - factor), this.span * factor);
  }

  zoomTo(box) {
    if (box) this.show(box.start, box.length);
  }

  hit({ offsetX, offsetY }) {
    const row = rowAt(this.rows, offsetY);
    const pixel = this.span / this.view.width;
    const time = this.view.from + offsetX * pixel;
    const boxes = this.rows[row]?.boxes ?? [];
    const at = firstEndingAfter(boxes, time);
    return boxes[at]?.start <= time + pixel ? { row, at, box: boxes[at] } : undefined;
  }

  select(selected, mayOpen) {
    if (!selected?.box) return;
    this.update({ selected });
    if (mayOpen && selected.box.opens) this.zoomTo(selected.box);
    this.onSelect(selected.box);
  }

  press(event) {
    this.grip = { x: event.offsetX, from: this.view.from };
    this.dragged = false;
    this.canvas.setPointerCapture(event.pointerId);
  }

  move(event) {
    const pulled = event.buttons && this.grip ? event.offsetX - this.grip.x : 0;
    this.dragged ||= Math.abs(pulled) > dragPixels;
    const isDragging = this.dragged && pulled !== 0;
    if (isDragging) this.show(this.grip.from - (pulled * this.span) / this.view.width, this.span);
    const box = isDragging ? undefined : this.hit(event)?.box;
    if (box) showTooltip(event.clientX, event.clientY, this.describe(box));
    else hideTooltip();
  }

  /** A plain wheel is left to scroll the page. A pinch comes as a wheel with Ctrl. */
  wheel(event) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    this.zoom(Math.exp(Math.max(-0.4, Math.min(0.4, event.deltaY / 100))), event.offsetX / this.view.width);
  }

  step(down, right) {
    const { selected } = this.view;
    const row = selected ? selected.row + down : 0;
    const boxes = this.rows[row]?.boxes ?? [];
    const time = selected ? selected.box.start + selected.box.length / 1e3 : this.view.from;
    const at =
      selected && right ? selected.at + right : Math.min(firstEndingAfter(boxes, time), boxes.length - 1);
    const box = boxes[at];
    if (!box) return;
    if (box.start >= this.view.to || box.start + box.length <= this.view.from)
      this.show(box.start, this.span);
    this.select({ row, at, box }, false);
    const { left, top } = this.canvas.getBoundingClientRect();
    const x = (Math.max(0, box.start - this.view.from) / this.span) * this.view.width;
    showTooltip(left + x, top + this.rows[row].top + 12, this.describe(box));
  }

  key(event) {
    const action = {
      ArrowLeft: () => this.step(0, -1),
      ArrowRight: () => this.step(0, 1),
      ArrowUp: () => this.step(-1, 0),
      ArrowDown: () => this.step(1, 0),
      Enter: () => this.zoomTo(this.view.selected?.box),
      Escape: () => this.show(0, this.total),
      "+": () => this.zoom(0.5),
      "-": () => this.zoom(2),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    action();
  }
}
