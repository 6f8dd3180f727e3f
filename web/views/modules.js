import { moduleTint, operatorColours } from "../parts/colours.js";
import { caption, card, el, emptyView, noNodesView } from "../parts/dom.js";
import { Flame } from "../parts/flame.js";
import { formatShare, formatTime } from "../parts/format.js";
import { selectionCard } from "./node_details.js";

function modulePath(tree, at) {
  return tree.depth[at] <= 1 ? tree.name[at] : `${modulePath(tree, tree.parent[at])}/${tree.name[at]}`;
}

function icicleRows({ tree, nodes }, colours) {
  const rows = [];
  for (const [at, node] of tree.node.entries()) {
    rows[tree.depth[at]] ??= { boxes: [] };
    rows[tree.depth[at]].boxes.push({
      start: tree.start[at],
      length: tree.length[at],
      name: node == null ? tree.name[at] : nodes.op[node] || nodes.name[node],
      colour: node == null ? moduleTint : colours.ofNode(node),
      opens: node == null,
      at,
    });
  }
  for (const row of rows) row.boxes.sort((a, b) => a.start - b.start);
  return rows;
}

export function modulesView(side) {
  const { tree, nodes } = side;
  if (!nodes) return noNodesView();
  if (!tree.length[0]) return emptyView("No time to divide", "Every node took less than the clock can tell.");
  const colours = operatorColours(side);
  const selection = selectionCard(nodes);
  const title = `${tree.quantity} by module`;
  const flame = new Flame({
    label: title,
    rows: icicleRows(side, colours),
    total: tree.length[0],
    describe: ({ at }) => [
      nodes.name[tree.node[at]] ?? modulePath(tree, at),
      `${formatTime(tree.length[at])} per run, ${formatShare(tree.share[at])}`,
    ],
    onSelect: ({ at }) => selection.show(tree.node[at]),
  });
  const help = caption(
    "Modules come from the slashes in the nodes' names, costliest first. Click a module to zoom, or a node to see its details.",
  );
  return el("div", {}, card(title, flame.controls, flame.element, colours.legend(), help), selection.element);
}
