import { indices, legend } from "./dom.js";

// Okabe and Ito's colours, which stay apart under each kind of colour blindness. The tints carry dark
// text in either theme.
const seriesCount = 6;
const tints = ["#74b9e8", "#f2be55", "#5cc9a7", "#e0a3c5", "#f2ea83", "#ee9866"];
export const otherTint = "#b9c1cd";
export const moduleTint = "#d5dce6";

export function seriesColour(number) {
  return `var(--series-${number % seriesCount})`;
}

/** Gives the first few names a colour each. */
export function namedColours(names) {
  const coloured = new Map(names.slice(0, tints.length).map((name, at) => [name, tints[at]]));
  return {
    of: (name) => coloured.get(name) ?? otherTint,
    legend: () => legend([...coloured, ...(names.length > coloured.size ? [["other", otherTint]] : [])]),
  };
}

export function costliestNodes(nodes) {
  const shares = nodes.deviceShare ?? nodes.share;
  return indices(nodes.op).sort((a, b) => shares[b] - shares[a]);
}

/** Gives the costliest operators a colour each, the same in every view of a side. */
export function operatorColours(side) {
  const byOperator = side.groupings.find((grouping) => grouping.label === "operator");
  // Sessions and phases stay apart in every grouping, so there the costliest nodes decide.
  const ops = byOperator ? [] : costliestNodes(side.nodes).map((node) => side.nodes.op[node]);
  const colours = namedColours(byOperator?.name ?? [...new Set(ops)]);
  return { ...colours, ofNode: (node) => colours.of(side.nodes.op[node]) };
}
