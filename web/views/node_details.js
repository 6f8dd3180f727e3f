import { el, factList, indices, plainTable } from "../parts/dom.js";
import { formatBytes, formatCount, formatShare, formatTime } from "../parts/format.js";

const mostNames = 12;
const Mapping = { unknown: 0, exact: 1, group: 2, inserted: 3 };

/** A nested node follows those that hold it. */
export function nodePath(nodes, node) {
  const parent = nodes.parent[node];
  return parent == null ? nodes.name[node] : `${nodePath(nodes, parent)} > ${nodes.name[node]}`;
}

function nameList(items, show) {
  if (items.length === 0) return undefined;
  const rest = items.length - mostNames;
  const lines = items.slice(0, mostNames).map((item) => el("li", {}, show(item)));
  return el("ul", {}, lines, rest > 0 && el("li", { class: "quiet" }, `and ${formatCount(rest)} more`));
}

function timeFacts(nodes, node) {
  const figure = (name) => nodes[name]?.[node];
  const withShare = (time, share) => `${formatTime(figure(time))} per run, ${formatShare(figure(share))}`;
  return [
    ["Operator", [nodes.op[node], nodes.provider[node]].filter(Boolean).join(" on ")],
    ["Device time", figure("device") != null && withShare("device", "deviceShare")],
    [nodes.device ? "Host time" : "Self time", withShare("self", "share")],
    [
      "Spread",
      `${formatTime(figure("mean"))} ± ${formatTime(figure("spread"))} between runs, median ${formatTime(figure("median"))}`,
    ],
    [
      "Work",
      figure("flops") && `${formatCount(figure("flops"))} FLOP, ${formatCount(figure("gflops"))} GFLOP/s`,
    ],
    ["Data", figure("bytes") && `${formatBytes(figure("bytes"))}, ${formatCount(figure("gbs"))} GB/s`],
    ["Limit", figure("bound") && `${figure("bound")}, ${formatShare(figure("efficiency"))} of it reached`],
  ];
}

function graphFacts(nodes, node, link) {
  const all = indices(nodes.name);
  const linked = (belongs) => nameList(all.filter(belongs), link);
  const nesting = [
    ["Inside", linked((other) => other === nodes.parent[node])],
    ["Holds", linked((other) => nodes.parent[other] === node)],
  ];
  if (!nodes.producers) {
    const siblings = all.filter((other) => nodes.parent[other] === nodes.parent[node]);
    const place = siblings.indexOf(node);
    return [
      ...nesting,
      ["Ran after", linked((other) => other === siblings[place - 1])],
      ["Ran before", linked((other) => other === siblings[place + 1])],
      [
        "Graph",
        el(
          "span",
          { class: "quiet" },
          "A trace holds no edges. Add --model for neighbours and source nodes.",
        ),
      ],
    ];
  }
  const mapping = nodes.mapping[node];
  const sources = mapping === Mapping.inserted ? "added by ORT" : nameList(nodes.sources[node], String);
  return [
    [mapping === Mapping.group ? "Among" : "In your model", sources],
    ...nesting,
    ["Takes from", nameList(nodes.producers[node], link)],
    ["Feeds", linked((other) => nodes.producers[other].includes(node))],
  ];
}

function shapesTable({ first, shape, texts, calls, self }, node) {
  const uses = [];
  for (let at = first[node]; at < (first[node + 1] ?? shape.length); at++) uses.push(at);
  if (!uses.some((at) => texts[shape[at]])) return el("p", { class: "quiet" }, "No shapes were recorded.");
  const cells = (at) => [
    el("code", {}, texts[shape[at]].replace("->", "→")),
    formatCount(calls[at]),
    formatTime(self[at]),
  ];
  return plainTable(["Shapes", "Calls", "Mean per run"], uses.map(cells));
}

/** All that is known of a node. Its links lead to its neighbours, in place. */
export function nodeDetails(nodes, firstNode) {
  const panel = el("div", { class: "node", tabindex: -1 });
  const link = (other) => {
    const onclick = () => {
      show(other);
      panel.focus({ preventScroll: true });
    };
    return el("button", { class: "link", onclick }, nodes.name[other]);
  };
  const show = (node) =>
    panel.replaceChildren(
      el("h3", {}, nodes.name[node]),
      el("div", { class: "pair" }, factList(timeFacts(nodes, node)), factList(graphFacts(nodes, node, link))),
      shapesTable(nodes.shapes, node),
    );
  show(firstNode);
  return panel;
}

/** A card below a picture, for the node that is selected in it. */
export function selectionCard(nodes) {
  const element = el("section", { class: "card", hidden: "" });
  const show = (node) => {
    element.hidden = node == null;
    if (node != null) element.replaceChildren(nodeDetails(nodes, node));
  };
  return { element, show };
}
