import { linearAxis } from "../parts/axis.js";
import { seriesColour } from "../parts/colours.js";
import { card, legend, shape } from "../parts/dom.js";
import { formatCount, formatTime, timeUnit } from "../parts/format.js";
import { pathThrough, plot } from "../parts/plot.js";

function curveCard(title, { axis, curves }, figure, yAxis, show) {
  const xAxis = {
    title: axis,
    place: (position) => 0.05 + 0.9 * position,
    ticks: () => curves[0].position.map((position, at) => [position, curves[0].size[at]]),
  };
  const draw = (frame) => {
    const [marks, targets] = [[], []];
    for (const [number, curve] of curves.entries()) {
      const points = curve.position.map((position, at) => [frame.x(position), frame.y(curve[figure][at])]);
      marks.push(shape("path", { class: "line", d: pathThrough(points), stroke: seriesColour(number) }));
      for (const [at, [x, y]] of points.entries()) {
        marks.push(shape("circle", { cx: x, cy: y, r: 3.5, fill: seriesColour(number) }));
        targets.push({
          x,
          y,
          describe: () => [show(curve[figure][at]), `at ${curve.size[at]}`, curve.label],
        });
      }
    }
    return { marks, targets };
  };
  const names = curves.map((curve, number) => [curve.label, seriesColour(number)]);
  return card(title, plot({ label: title, xAxis, yAxis, draw }), curves.length > 1 && legend(names));
}

/** A sweep's latency and throughput against size. */
export function curveCards(sweep) {
  const ceiling = (figure) => 1.1 * Math.max(...sweep.curves.flatMap((curve) => curve[figure]));
  const latencyAxis = linearAxis("Median", 0, ceiling("median"), { unit: timeUnit(ceiling("median")) });
  const throughputAxis = linearAxis(sweep.throughputUnit, 0, ceiling("throughput"));
  const showRate = (rate) => `${formatCount(rate)} ${sweep.throughputUnit}`;
  return [
    curveCard(
      `${sweep.latency[0].toUpperCase()}${sweep.latency.slice(1)} against ${sweep.varied}`,
      sweep,
      "median",
      latencyAxis,
      formatTime,
    ),
    curveCard(`Throughput against ${sweep.varied}`, sweep, "throughput", throughputAxis, showRate),
  ];
}
