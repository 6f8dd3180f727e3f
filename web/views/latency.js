import { linearAxis } from "../parts/axis.js";
import { seriesColour } from "../parts/colours.js";
import { caption, card, el, emptyView, indices, legend, shape } from "../parts/dom.js";
import { countOf, formatCount, formatTime, timeUnit } from "../parts/format.js";
import { pathThrough, plot } from "../parts/plot.js";

export const Role = { warmup: 0, counted: 1, skipped: 2 };
const roleNames = ["warm-up", "counted", "not selected"];
const fewRuns = 80;

function describeStretch({ first, runs, role, min, median, max }, at, label) {
  const range = `${formatCount(first[at])} to ${formatCount(first[at] + runs[at] - 1)}`;
  if (runs[at] === 1)
    return [`Run ${formatCount(first[at])}`, formatTime(median[at]), roleNames[role[at]], label];
  const figures = `median ${formatTime(median[at])}, from ${formatTime(min[at])} to ${formatTime(max[at])}`;
  return [`Runs ${range}`, figures, roleNames[role[at]], label];
}

/** Places of consecutive stretches that share a role. */
function phasesOf({ role }) {
  const phases = [];
  for (const at of role.keys()) {
    if (role[at] === role[at - 1]) phases.at(-1).push(at);
    else phases.push([at]);
  }
  return phases;
}

function warmupMarks({ series }, frame) {
  const warmups = phasesOf(series).filter(([start]) => series.role[start] === Role.warmup);
  return warmups.map((phase) => {
    const x = frame.x(series.first[phase[0]] - 0.5);
    const end = frame.x(series.first[phase.at(-1)] + series.runs[phase.at(-1)] - 0.5);
    return shape("rect", {
      class: "warmup",
      x,
      width: Math.max(2, end - x),
      y: frame.top,
      height: frame.bottom - frame.top,
    });
  });
}

function seriesMarks({ series }, colour, frame, place) {
  return phasesOf(series).map((phase) => {
    const line = (figure) => phase.map((at) => place(series, at, figure));
    const hasDots = series.role.length <= fewRuns || phase.length === 1;
    const dot = ([x, y]) =>
      y === frame.top
        ? shape("path", { d: `M${x} ${y - 7}l4.5 8h-9z` })
        : hasDots && shape("circle", { cx: x, cy: y, r: 3 });
    const role = series.role[phase[0]];
    const paint = role === Role.skipped ? "var(--quiet)" : colour;
    return shape(
      "g",
      { fill: paint, opacity: role === Role.counted ? 1 : 0.55 },
      shape("path", { d: pathThrough([...line("max"), ...line("min").reverse()]), opacity: 0.2 }),
      shape("path", { class: "line", d: pathThrough(line("median")), stroke: paint }),
      line("median").map(dot),
    );
  });
}

function overRuns(sides) {
  const all = sides.map((side) => side.latency);
  const runs = Math.max(...all.map(({ series }) => series.first.at(-1) + series.runs.at(-1)));
  const slowest = all.flatMap(({ series }) => series.max).reduce((a, b) => Math.max(a, b));
  // A first run can take a hundred times as long, and would flatten the rest.
  const ceiling = Math.min(1.08 * slowest, 2 * Math.max(...all.map((latency) => latency.p90))) || 1;
  const draw = (frame) => {
    const place = (series, at, figure) => [
      frame.x(series.first[at] + (series.runs[at] - 1) / 2),
      series[figure][at] > ceiling ? frame.top : frame.y(series[figure][at]),
    ];
    const targetsOf = ({ latency: { series }, label }) =>
      indices(series.role).map((at) => {
        const [x, y] = place(series, at, "median");
        return { x, y, describe: () => describeStretch(series, at, label) };
      });
    const marks = all.flatMap((latency, number) => seriesMarks(latency, seriesColour(number), frame, place));
    const warmups = all.flatMap((latency) => warmupMarks(latency, frame));
    return { marks: [...warmups, ...marks], targets: sides.flatMap(targetsOf) };
  };
  const has = (role) => all.some(({ series }) => series.role.includes(role));
  const isBanded = all.some(({ series }) => series.runs.some((count) => count > 1));
  return card(
    "Latency over the runs",
    plot({
      label: "Latency over the runs",
      xAxis: linearAxis("Run", -0.5, runs - 0.5, { leastStep: 1 }),
      yAxis: linearAxis("Latency", 0, ceiling, { unit: timeUnit(ceiling) }),
      draw,
    }),
    legend([
      ...sides.map((side, number) => [sides.length > 1 ? side.label : "counted", seriesColour(number)]),
      ...(has(Role.warmup) ? [["warm-up", "var(--warmup)"]] : []),
      ...(has(Role.skipped) ? [["not selected", "var(--quiet)"]] : []),
    ]),
    isBanded &&
      caption("The line is the median of neighbouring runs, and the band spans their fastest and slowest."),
    slowest > ceiling && caption(`The slowest run, at ${formatTime(slowest)}, is off the scale.`),
  );
}

function histogramCard(sides) {
  const { start, width, counts } = sides[0].latency.histogram;
  const edge = (bin) => start + bin * width;
  const draw = (frame) => {
    const [marks, targets] = [[], []];
    for (const [number, { latency, label }] of sides.entries()) {
      for (const [bin, count] of latency.histogram.counts.entries()) {
        if (count === 0) continue;
        const [x, size] = [frame.x(edge(bin)), frame.x(edge(1)) - frame.x(edge(0))];
        const y = Math.min(frame.y(count), frame.bottom - 1.5);
        const paint = { fill: seriesColour(number), opacity: sides.length > 1 ? 0.7 : 1 };
        marks.push(shape("rect", { x, y, width: Math.max(1, size - 1), height: frame.bottom - y, ...paint }));
        const describe = () => [
          countOf(count, "run"),
          `${formatTime(edge(bin))} to ${formatTime(edge(bin + 1))}`,
          label,
        ];
        targets.push({ x: x + size / 2, y, describe });
      }
    }
    if (sides.length > 1) return { marks, targets };
    let freeFrom = 0;
    for (const name of ["median", "p90", "p99"]) {
      const x = frame.x(sides[0].latency[name]);
      if (x < freeFrom || x > frame.right) continue;
      marks.push(shape("path", { class: "marker", d: `M${x} ${frame.top - 2}V${frame.bottom}` }));
      marks.push(shape("text", { x, y: frame.top - 7, "text-anchor": "middle" }, name));
      freeFrom = x + 40;
    }
    return { marks, targets };
  };
  const tallest = Math.max(...sides.flatMap((side) => side.latency.histogram.counts));
  const end = edge(counts.length + 1);
  const beyond = ({ latency: { histogram }, label }) =>
    histogram.beyond > 0 &&
    caption(
      `Off the scale: ${countOf(histogram.beyond, "slower run")}${sides.length > 1 ? ` of ${label}` : ""}.`,
    );
  return card(
    "Histogram of the counted runs",
    plot({
      label: "Histogram of the counted runs",
      height: 250,
      xAxis: linearAxis("Latency", Math.max(0, edge(-1)), end, { unit: timeUnit(end) }),
      yAxis: linearAxis("Runs", 0, 1.05 * tallest, { leastStep: 1 }),
      draw,
    }),
    sides.map(beyond),
  );
}

/** The sides of a diff share one pair of charts. */
export function latencyView(...sides) {
  if (!sides[0].latency) return emptyView("No run was timed", "Measure with --runs above 0.");
  return el("div", {}, overRuns(sides), histogramCard(sides));
}
