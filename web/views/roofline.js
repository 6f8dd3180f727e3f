import { logAxis } from "../parts/axis.js";
import { costliestNodes, operatorColours } from "../parts/colours.js";
import { caption, card, el, emptyView, shape } from "../parts/dom.js";
import { formatBytes, formatCount, formatShare } from "../parts/format.js";
import { pathThrough, plot } from "../parts/plot.js";
import { selectionCard } from "./node_details.js";

const mostDots = 500;

function roofMarks(peaks, xAxis, yAxis, frame) {
  const point = (intensity, gflops) => [frame.x(intensity), frame.y(gflops)];
  const marks = [];
  const [slowest, fastest] = [Math.min(...peaks.gbs), Math.max(...peaks.gbs)];
  for (const [level, gbs] of peaks.gbs.entries()) {
    if (gbs !== slowest && gbs !== fastest) continue;
    const foot = Math.max(xAxis.low, yAxis.low / gbs);
    const [from, to] = [point(foot, foot * gbs), point(peaks.gflops / gbs, peaks.gflops)];
    const angle = (Math.atan2(to[1] - from[1], to[0] - from[0]) * 180) / Math.PI;
    const place = { x: 16, y: gbs === fastest ? -6 : 15, transform: `translate(${from}) rotate(${angle})` };
    marks.push(shape("path", { class: "roof", d: pathThrough([from, to, [frame.right, to[1]]]) }));
    marks.push(shape("text", place, `${formatCount(gbs)} GB/s over ${formatBytes(peaks.workingSet[level])}`));
  }
  const ceiling = (gflops, text, offset) =>
    shape(
      "text",
      { x: frame.right, y: frame.y(gflops) + offset, "text-anchor": "end" },
      `${formatCount(gflops)} ${text}`,
    );
  const isAbove = peaks.int8 > peaks.gflops;
  const int8From = Math.max(frame.left, frame.x(peaks.int8 / peaks.gbs[0]));
  marks.push(shape("path", { class: "marker", d: `M${int8From} ${frame.y(peaks.int8)}H${frame.right}` }));
  return [
    ...marks,
    ceiling(peaks.gflops, "GFLOP/s", isAbove ? 14 : -6),
    ceiling(peaks.int8, "int8 GOP/s", isAbove ? -6 : 14),
  ];
}

export function rooflineView(side) {
  const { nodes, peaks } = side;
  const costliest = nodes ? costliestNodes(nodes) : [];
  const known = costliest.filter((node) => nodes.intensity?.[node] > 0 && nodes.gflops?.[node] > 0);
  if (known.length === 0)
    return emptyView(
      "No work is counted",
      "The roofline needs the model's operations and bytes. Use ortprof run MODEL --roofline.",
    );
  const shown = known.slice(0, mostDots);
  const colours = operatorColours(side);
  const selection = selectionCard(nodes);
  const shares = nodes.deviceShare ?? nodes.share;
  const ridges = peaks?.gbs.map((gbs) => peaks.gflops / gbs) ?? [];
  const xAxis = logAxis("Operations for each byte", [
    ...shown.map((node) => nodes.intensity[node]),
    ...ridges,
  ]);
  const yAxis = logAxis("GFLOP/s", [
    ...shown.map((node) => nodes.gflops[node]),
    ...(peaks ? [peaks.gflops, peaks.int8] : []),
  ]);
  const draw = (frame) => {
    const targets = shown.map((node) => ({
      x: frame.x(nodes.intensity[node]),
      y: frame.y(nodes.gflops[node]),
      select: () => selection.show(node),
      describe: () => [
        nodes.name[node],
        `${nodes.op[node]}, ${formatShare(shares[node])} of the run`,
        `${formatCount(nodes.gflops[node])} GFLOP/s, ${formatCount(nodes.gbs[node])} GB/s`,
        nodes.bound[node] && `${formatShare(nodes.efficiency[node])} of its ${nodes.bound[node]} limit`,
      ],
    }));
    const dot = (node, at) => {
      const r = 3 + 20 * Math.sqrt(shares[node]);
      return shape("circle", {
        class: "dot",
        cx: targets[at].x,
        cy: targets[at].y,
        r,
        fill: colours.ofNode(node),
      });
    };
    return { marks: [...(peaks ? roofMarks(peaks, xAxis, yAxis, frame) : []), ...shown.map(dot)], targets };
  };
  const which = known.length > shown.length ? `one of the ${mostDots} costliest nodes` : "a node";
  const roof = peaks
    ? "The roof is the most that this machine gave, from its fastest and its slowest memory."
    : "Add --roofline to measure and draw this machine's limits.";
  const picture = plot({ label: "Roofline", height: 420, xAxis, yAxis, draw });
  const help = caption(`Each dot is ${which}, and grows with its time. ${roof}`);
  return el("div", {}, card("Roofline", picture, colours.legend(), help), selection.element);
}
