import { formatTick } from "./format.js";

/** Round values from `low` to `high`, at most `count` steps apart. */
export function roundTicks(low, high, count, leastStep = 0) {
  const least = Math.max((high - low) / count, leastStep);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = [1, 2, 5, 10].find((factor) => factor * power >= least) * power;
  const ticks = [];
  for (let at = Math.ceil(low / step); at * step <= high; at++) ticks.push(at * step + 0);
  return ticks;
}

// An axis has a title, places a value between 0 and 1, and lists up to `count` ticks as [value, text].

export function linearAxis(name, low, high, { unit, leastStep } = {}) {
  const top = high > low ? high : low + 1;
  return {
    title: unit ? `${name} (${unit.symbol})` : name,
    place: (value) => (value - low) / (top - low),
    ticks: (count) =>
      roundTicks(low, top, count, leastStep).map((value) => [value, formatTick(value / (unit?.size ?? 1))]),
  };
}

/** Spans whole powers of ten. */
export function logAxis(title, values) {
  const first = Math.floor(Math.log10(Math.min(...values) / 1.2));
  const last = Math.ceil(Math.log10(Math.max(...values) * 1.2));
  return {
    title,
    low: 10 ** first,
    high: 10 ** last,
    place: (value) => (Math.log10(value) - first) / (last - first),
    ticks: (count) =>
      roundTicks(first, last, count, 1).map((power) => [10 ** power, formatTick(10 ** power)]),
  };
}
