import { operatorColours } from "../parts/colours.js";
import { caption, card, el, emptyView, noNodesView } from "../parts/dom.js";
import { Flame } from "../parts/flame.js";
import { capitalise, formatCount, formatTime } from "../parts/format.js";
import { Role } from "./latency.js";
import { selectionCard } from "./node_details.js";

function laneRows(lane, { timeline, nodes }, colours) {
  const rows = [{ heading: capitalise(lane.name), boxes: [] }];
  for (const [at, node] of lane.node.entries()) {
    const kernel = timeline.kernels[lane.kernel?.[at]];
    rows[lane.depth[at]] ??= { boxes: [] };
    rows[lane.depth[at]].boxes.push({
      start: lane.startNs[at] / 1e3,
      length: lane.lengthNs[at] / 1e3,
      name: kernel ?? (nodes.op[node] || nodes.name[node]),
      colour: colours.ofNode(node),
      node,
    });
  }
  return rows;
}

export function timelineView(side) {
  const { timeline, nodes } = side;
  if (!nodes) return noNodesView();
  if (!timeline) return emptyView("No timeline", "The run that this profile keeps in full holds no node.");
  const colours = operatorColours(side);
  const selection = selectionCard(nodes);
  const rows = timeline.lanes.flatMap((lane) => laneRows(lane, side, colours));
  const ends = rows.map(({ boxes }) => boxes.at(-1).start + boxes.at(-1).length);
  const isCounted = timeline.role === Role.counted;
  const title = `${isCounted ? "A typical run" : "One run"}: ${formatTime(timeline.length)}`;
  const flame = new Flame({
    label: title,
    rows,
    total: Math.max(timeline.length, ...ends),
    describe: (box) => [
      nodes.name[box.node] ?? "(no node)",
      box.name,
      `${formatTime(box.length)}, from ${formatTime(box.start)}`,
    ],
    onSelect: (box) => selection.show(box.node),
  });
  const captions = [
    `This is run ${formatCount(timeline.run)} of those in which nodes were timed${isCounted ? "" : ", and it is not counted"}. Drag to pan. Double-click, or scroll with Ctrl, to zoom.`,
    timeline.cutAt && `Only ${formatCount(timeline.cutAt)} of its calls are kept.`,
    nodes.device &&
      !timeline.lanes.some((lane) => lane.kernel) &&
      "The device's events cannot be placed in time, so they have no lane.",
  ];
  const help = captions.filter(Boolean).map(caption);
  return el("div", {}, card(title, flame.controls, flame.element, colours.legend(), help), selection.element);
}
