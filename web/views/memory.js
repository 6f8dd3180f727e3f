import { linearAxis } from "../parts/axis.js";
import { seriesColour } from "../parts/colours.js";
import { caption, card, el, emptyView, factList, legend, plainTable, shape } from "../parts/dom.js";
import { byteUnit, formatBytes, formatTime, timeUnit } from "../parts/format.js";
import { largestOf } from "../parts/grouped_table.js";
import { pathThrough, plot } from "../parts/plot.js";
import { liveTensorCards } from "./live_tensors.js";
import { selectionCard } from "./node_details.js";

/** What each provider's allocator held as each call ended, in order. */
function readingsByProvider({ timeline, nodes }) {
  const readings = (timeline?.lanes ?? []).flatMap((lane) =>
    (lane.bytes ?? []).map((bytes, at) => ({
      bytes,
      node: lane.node[at],
      time: (lane.startNs[at] + lane.lengthNs[at]) / 1e3,
    })),
  );
  const known = readings.filter(({ bytes }) => bytes > 0).sort((a, b) => a.time - b.time);
  return [...Map.groupBy(known, ({ node }) => nodes.provider[node])];
}

function memoryOverRun({ timeline, nodes }, providers, onSelect) {
  const all = providers.flatMap(([, readings]) => readings);
  const most = largestOf(all.map(({ bytes }) => bytes));
  const end = Math.max(timeline.length, largestOf(all.map(({ time }) => time)));
  const draw = ({ x, y, bottom, right }) => ({
    marks: providers.flatMap(([, readings], number) => {
      const steps = readings.flatMap(({ time, bytes }, at) => [
        [x(time), y(bytes)],
        [x(readings[at + 1]?.time ?? end), y(bytes)],
      ]);
      const [d, colour] = [pathThrough(steps), seriesColour(number)];
      return [
        shape("path", { d: `${d}L${right} ${bottom}H${steps[0][0]}`, fill: colour, opacity: 0.15 }),
        shape("path", { class: "line", d, stroke: colour }),
      ];
    }),
    targets: all.map(({ time, bytes, node }) => ({
      x: x(time),
      y: y(bytes),
      select: () => onSelect(node),
      describe: () => [nodes.name[node], `${formatBytes(bytes)} in use after it, at ${formatTime(time)}`],
    })),
  });
  return card(
    "Memory over a run",
    plot({
      label: "Memory over a run",
      xAxis: linearAxis("Time", 0, end, { unit: timeUnit(end) }),
      yAxis: linearAxis("In use", 0, 1.08 * most, { unit: byteUnit(most) }),
      draw,
    }),
    legend(providers.map(([provider], number) => [`${provider} allocator`, seriesColour(number)])),
    caption(
      "With ORT's memory pattern, a run takes most of its memory at once. --no-memory-pattern shows each node's.",
    ),
  );
}

function arenaCard(arena, nodes) {
  const raises = arena.node.map((node, at) => [nodes.name[node], `+${formatBytes(arena.bytes[at])}`]);
  return card(
    `${arena.provider} arena`,
    factList([
      ["Peak in use", formatBytes(arena.peak)],
      ["Held at the end", formatBytes(arena.held)],
    ]),
    raises.length > 0 && plainTable(["Node that raised the peak", "By"], raises),
  );
}

function processCard({ loaded, peak, held }) {
  return card(
    "The process",
    factList([
      ["Before the first run", formatBytes(loaded)],
      ["At the peak", formatBytes(peak)],
      ["After the last run", formatBytes(held)],
    ]),
    caption("Resident memory, with no profiler."),
  );
}

export function memoryView(side) {
  const providers = readingsByProvider(side);
  const selection = selectionCard(side.nodes);
  if (side.live) {
    const [chart, tables] = liveTensorCards(side, selection.show);
    return el("div", {}, chart, selection.element, tables, side.process && processCard(side.process));
  }
  const overRun =
    providers.length > 0
      ? memoryOverRun(side, providers, selection.show)
      : emptyView(
          "No memory by node",
          "This profile holds no allocator statistics. ONNX Runtime 1.31 records them.",
        );
  const arenas = side.nodes ? side.arenas.map((arena) => arenaCard(arena, side.nodes)) : [];
  const totals = el("div", { class: "pair" }, arenas, side.process && processCard(side.process));
  return el("div", {}, overRun, selection.element, totals);
}
