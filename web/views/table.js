import { caption, el, indices, noNodesView } from "../parts/dom.js";
import { formatCount, formatShare, formatTime } from "../parts/format.js";
import { groupedTable, largestOf } from "../parts/grouped_table.js";
import { nodeDetails, nodePath } from "./node_details.js";

/** Its figures are those at place `at` in the columns of `figures`. */
function nodeRow(nodes, node, figures, at) {
  return {
    name: figures === nodes || !figures.name ? nodePath(nodes, node) : figures.name[at],
    also: `${nodes.op[node]}\n${nodes.provider[node]}`,
    op: nodes.op[node],
    details: () => nodeDetails(nodes, node),
    figures,
    at,
  };
}

function rowsOfGrouping(nodes, grouping) {
  const wholeNode = (node) => nodeRow(nodes, node, nodes, node);
  if (!grouping.name) return grouping.order.map(wholeNode);
  const { parts, members } = grouping;
  const member = parts ? (at) => nodeRow(nodes, parts.node[at], parts, at) : wholeNode;
  return indices(grouping.name).map((at) => {
    if (grouping.node?.[at] != null) return nodeRow(nodes, grouping.node[at], grouping, at);
    const children = members?.[at].length > 0 ? () => members[at].map(member) : undefined;
    return { name: grouping.name[at], figures: grouping, at, children };
  });
}

function columnsOfGrouping(nodes, grouping) {
  const figures = grouping.name ? grouping : nodes;
  const read = (name) => (row) => row.figures[name]?.[row.at];
  const column = (title, name, show, kind) => ({ title, value: read(name), show, kind });
  const share = nodes.device ? "deviceShare" : "share";
  const largest = largestOf([...(figures[share] ?? []), ...(grouping.sums[share] ?? [])]);
  const bar = (value) => value > 0 && el("i", { style: `width:${(100 * value) / largest}%` });
  const unlessZero = (count) => formatCount(count || undefined);
  const byNode = !grouping.name;
  return [
    byNode && { title: "Operator", value: (row) => row.op, show: (op) => op, kind: "name extra" },
    column("", share, bar, "bar"),
    nodes.device && column("Device", "device", formatTime),
    grouping.label !== "kernel" && column(nodes.device ? "Host" : "Self time", "self", formatTime),
    column("Share", share, formatShare),
    byNode && column("Spread", "spread", (us) => us != null && `± ${formatTime(us)}`, "number extra"),
    !byNode && column("Nodes", "nodes", unlessZero, "number extra"),
    column("Calls", "calls", unlessZero, "number extra"),
    figures.gflops && column("GFLOP/s", "gflops", unlessZero, "number extra"),
  ].filter(Boolean);
}

export function tableView({ nodes, groupings }) {
  if (!nodes) return noNodesView();
  const contents = (grouping) => ({
    columns: columnsOfGrouping(nodes, grouping),
    rows: rowsOfGrouping(nodes, grouping),
    sums: grouping.sums.name.map((name, at) => ({ name, figures: grouping.sums, at })),
  });
  return groupedTable(
    groupings,
    contents,
    caption(
      "Times per counted run. A node's self time leaves out the nodes that it holds, and its slow calls. Open a row for more.",
    ),
  );
}
