import { linearAxis } from "../parts/axis.js";
import { otherTint, seriesColour } from "../parts/colours.js";
import { caption, card, el, indices, legend, plainTable, shape } from "../parts/dom.js";
import { byteUnit, formatBytes } from "../parts/format.js";
import { plot } from "../parts/plot.js";

const namedTensors = 6;
const mostColumns = 1000;

/** A long run shows the fullest call of each stretch. */
function shownSteps({ total }) {
  const stride = Math.ceil(total.length / mostColumns);
  const steps = [];
  for (const [step, bytes] of total.entries()) {
    const column = Math.floor(step / stride);
    if (steps[column] === undefined || bytes > total[steps[column]]) steps[column] = step;
  }
  return [steps, stride];
}

/** The oldest tensors lie lowest, so that each is one band. */
function bands(live, { x, y }) {
  const [steps, stride] = shownSteps(live);
  const heights = steps.map(() => 0);
  const order = indices(live.name).sort((a, b) => live.first[a] - live.first[b]);
  return order.flatMap((tensor) => {
    let d = "";
    for (let column = Math.floor(live.first[tensor] / stride); steps[column] <= live.last[tensor]; column++) {
      if (steps[column] < live.first[tensor]) continue;
      const [bottom, top] = [y(heights[column]), y(heights[column] + live.bytes[tensor])];
      heights[column] += live.bytes[tensor];
      const right = x(Math.min((column + 1) * stride, live.total.length));
      if (bottom - top > 0.2) d += `M${x(column * stride)} ${bottom}V${top}H${right}V${bottom}Z`;
    }
    const isNamed = tensor < Math.min(namedTensors, live.atPeak);
    const fill = isNamed ? seriesColour(tensor) : otherTint;
    return d
      ? [
          shape("path", {
            d,
            fill,
            opacity: isNamed ? 1 : 0.55 + 0.15 * (tensor % 4),
            "shape-rendering": "crispEdges",
          }),
        ]
      : [];
  });
}

function chartCard({ live, nodes }, onSelect) {
  const most = live.total[live.peak];
  const draw = (frame) => {
    const peak = frame.x(live.peak + 0.5);
    const isLeft = peak < (frame.left + frame.right) / 2;
    const place = { x: peak + (isLeft ? 6 : -6), y: frame.top + 8, "text-anchor": isLeft ? "start" : "end" };
    return {
      marks: [
        bands(live, frame),
        shape("path", { class: "rule", d: `M${peak} ${frame.top}V${frame.y(most)}` }),
        shape("text", place, `The peak: ${formatBytes(most)}`),
      ],
      targets: shownSteps(live)[0].map((step) => ({
        x: frame.x(step + 0.5),
        y: frame.y(live.total[step]),
        select: () => onSelect(live.steps[step]),
        describe: () => [
          nodes.name[live.steps[step]],
          `${formatBytes(live.total[step])} alive, at call ${step + 1}`,
        ],
      })),
    };
  };
  const xAxis = linearAxis("Calls, in order", 0, live.total.length);
  const yAxis = linearAxis("Alive", 0, 1.15 * most, { unit: byteUnit(most) });
  const named = live.name.slice(0, Math.min(namedTensors, live.atPeak));
  return card(
    "Live tensors over a run",
    plot({ label: "Live tensors over a run", xAxis, yAxis, draw }),
    legend([...named.map((name, at) => [name, seriesColour(at)]), ["other tensors", otherTint]]),
    caption("Each band is one tensor, on the sample that needs the most. Inputs and weights are not shown."),
  );
}

/** What is alive at each call, what at the peak, and what the process holds. */
export function liveTensorCards(side, onSelect) {
  const { live } = side;
  const rows = live.maker.map((maker, at) => [
    `${live.name[at]}, made by ${maker} and kept for ${live.reader[at]}`,
    formatBytes(live.bytes[at]),
  ]);
  const account = live.account.map(([bytes, part]) => [part, bytes]);
  return [
    chartCard(side, onSelect),
    el(
      "div",
      { class: "pair" },
      card(`Alive at ${live.peakNode}`, plainTable(["Tensor", "Size"], rows)),
      account.length > 0 && card("Held between runs", plainTable(["By", "Resident"], account)),
    ),
  ];
}
