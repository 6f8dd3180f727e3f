import { el, shape, whenSized } from "./dom.js";
import { hideTooltip, showTooltip } from "./tooltip.js";

const digitWidth = 6.8;

function plotFrame(width, height, xAxis, yAxis) {
  const yTicks = yAxis.ticks(height / 40);
  const left = 12 + digitWidth * Math.max(3, ...yTicks.map(([, text]) => text.length));
  const [right, top, bottom] = [width - 12, 32, height - 44];
  const x = (value) => left + xAxis.place(value) * (right - left);
  const y = (value) => bottom - yAxis.place(value) * (bottom - top);
  const marks = [shape("text", { class: "axis-title", x: 0, y: 12 }, yAxis.title)];
  for (const [value, text] of yTicks) {
    marks.push(shape("path", { class: "grid", d: `M${left} ${y(value)}H${right}` }));
    marks.push(shape("text", { x: left - 8, y: y(value) + 4, "text-anchor": "end" }, text));
  }
  let freeFrom = 0;
  for (const [value, text] of xAxis.ticks((right - left) / 70)) {
    const half = (digitWidth * text.length) / 2;
    const centre = Math.max(half, Math.min(x(value), width - half));
    marks.push(shape("path", { class: "rule", d: `M${x(value)} ${bottom}v4` }));
    if (centre - half < freeFrom) continue;
    marks.push(shape("text", { x: centre, y: bottom + 18, "text-anchor": "middle" }, text));
    freeFrom = centre + half + 8;
  }
  marks.push(shape("path", { class: "rule", d: `M${left} ${bottom}H${right}` }));
  const titlePlace = { x: (left + right) / 2, y: height - 5, "text-anchor": "middle" };
  marks.push(shape("text", { class: "axis-title", ...titlePlace }, xAxis.title));
  return { marks, x, y, left, right, top, bottom };
}

/** A path through `points`, which are [x, y]. */
export function pathThrough(points) {
  return points.map(([x, y], at) => `${at ? "L" : "M"}${x.toFixed(1)} ${y.toFixed(1)}`).join("");
}

/**
 * A chart as wide as its box. `draw` gets the frame and returns { marks, targets }. A target is
 * { x, y, describe, select? }: the pointer finds the nearest, and the arrow keys step through them.
 */
export function plot({ label, height = 280, xAxis, yAxis, draw }) {
  const ring = shape("circle", { class: "ring", r: 6, visibility: "hidden" });
  let targets = [];
  let current = -1;

  const point = (at) => {
    current = at;
    const target = targets[at];
    ring.setAttribute("visibility", target ? "visible" : "hidden");
    if (!target) return hideTooltip();
    ring.setAttribute("transform", `translate(${target.x} ${target.y})`);
    const { left, top } = box.getBoundingClientRect();
    showTooltip(left + target.x, top + target.y, target.describe());
  };
  const onpointermove = (event) => {
    const { left, top } = box.getBoundingClientRect();
    const distances = targets.map(({ x, y }) =>
      Math.hypot(left + x - event.clientX, (top + y - event.clientY) / 3),
    );
    point(distances.indexOf(distances.reduce((a, b) => Math.min(a, b), 80)));
  };
  const onclick = () => targets[current]?.select?.();
  const onkeydown = (event) => {
    const next = { ArrowLeft: current - 1, ArrowRight: current + 1, Home: 0, End: targets.length }[event.key];
    if (event.key === "Enter") onclick();
    if (next === undefined) return;
    event.preventDefault();
    point(Math.max(0, Math.min(next, targets.length - 1)));
  };
  const leave = () => point(-1);
  const box = el("div", {
    class: "plot",
    style: `height:${height}px`,
    tabindex: 0,
    role: "application",
    "aria-label": `${label}. The arrow keys step through its points.`,
    onpointermove,
    onclick,
    onkeydown,
    onpointerleave: leave,
    onblur: leave,
  });
  whenSized(box, (width) => {
    const frame = plotFrame(width, height, xAxis, yAxis);
    const drawn = draw(frame);
    targets = drawn.targets;
    box.replaceChildren(shape("svg", { width, height }, frame.marks, drawn.marks, ring));
  });
  return box;
}
