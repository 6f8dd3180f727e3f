// Numbers read as they do in the terminal, where a tie rounds to the even digit.
const fixedFormats = [0, 1, 2, 3].map(
  (digits) =>
    new Intl.NumberFormat("en", {
      minimumFractionDigits: digits,
      maximumFractionDigits: digits,
      roundingMode: "halfEven",
    }),
);
const tickFormat = new Intl.NumberFormat("en", { maximumSignificantDigits: 10 });

function threeDigits(value) {
  const size = Math.abs(value);
  return fixedFormats[size === 0 || size >= 99.95 ? 0 : size >= 9.995 ? 1 : size >= 0.9995 ? 2 : 3].format(
    value,
  );
}

export function timeUnit(us) {
  const size = Math.abs(us);
  if (size >= 999.5e3) return { symbol: "s", size: 1e6 };
  if (size >= 999.5) return { symbol: "ms", size: 1e3 };
  return size >= 0.9995 || size === 0 ? { symbol: "µs", size: 1 } : { symbol: "ns", size: 1e-3 };
}

export function byteUnit(bytes) {
  const symbols = ["B", "kB", "MB", "GB", "TB"];
  let power = 0;
  while (bytes / 1000 ** power >= 999.5 && power + 1 < symbols.length) power++;
  return { symbol: symbols[power], size: 1000 ** power };
}

function withUnit(value, unit) {
  return `${threeDigits(value / unit.size)} ${unit.symbol}`;
}

export function formatTime(us) {
  return us == null ? "" : withUnit(us, timeUnit(us));
}

export function formatBytes(bytes) {
  return bytes < 999.5 ? `${Math.round(bytes)} B` : withUnit(bytes, byteUnit(bytes));
}

export function formatCount(count) {
  if (count == null) return "";
  return count < 100 && !Number.isInteger(count) ? threeDigits(count) : fixedFormats[0].format(count);
}

export function formatShare(share) {
  return share == null ? "" : `${fixedFormats[1].format(100 * share)}%`;
}

export function formatTick(value) {
  return tickFormat.format(value);
}

export function countOf(count, noun) {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function capitalise(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
