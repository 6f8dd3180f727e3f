import { roundTicks } from "./axis.js";
import { formatTick, timeUnit } from "./format.js";

const axisHeight = 24;
const rowHeight = 24;
const headingHeight = 24;
const letterWidth = 6.7;
const boxInk = "#141a23";

/** The place of the first of `boxes` that ends after `time`. They are in order and do not overlap. */
export function firstEndingAfter(boxes, time) {
  let [low, high] = [0, boxes.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (boxes[middle].start + boxes[middle].length > time) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Gives each row its `top`, and returns the height of all. */
export function stackRows(rows) {
  let top = axisHeight;
  for (const row of rows) {
    row.top = top + (row.heading ? headingHeight : 0);
    top = row.top + rowHeight;
  }
  return top;
}

export function rowAt(rows, y) {
  return rows.findIndex((row) => y >= row.top && y < row.top + rowHeight);
}

function cutName(text, letters) {
  if (text.length <= letters) return text;
  if (letters < 5) return "";
  // A number at the end tells layers apart.
  const tail = letters >= 16 ? letters >> 1 : Math.min(text.match(/\d*$/)[0].length, letters - 2);
  return `${text.slice(0, letters - 1 - tail)}…${text.slice(text.length - tail)}`;
}

function paintAxis(pen, { from, to, width, height }, xOf) {
  const unit = timeUnit(to);
  for (const time of roundTicks(from, to, width / 110)) {
    const text = `${formatTick(time / unit.size)} ${unit.symbol}`;
    const x = Math.round(xOf(time));
    pen.globalAlpha = 0.15;
    pen.fillRect(x, 2, 1, height);
    pen.globalAlpha = 0.75;
    if (x + 5 + pen.measureText(text).width < width) pen.fillText(text, x + 5, 10);
  }
  pen.globalAlpha = 1;
}

function paintRow(pen, row, { from, to, width }, xOf) {
  const { boxes, top } = row;
  let paintedTo = -1;
  for (let at = firstEndingAfter(boxes, from); at < boxes.length && boxes[at].start < to; at++) {
    const box = boxes[at];
    const left = Math.max(0, xOf(box.start));
    const right = Math.min(width, xOf(box.start + box.length));
    // Of the boxes that share a pixel, the first stands for all.
    if (right <= paintedTo) continue;
    const size = right - left;
    paintedTo = left + Math.max(1, size);
    pen.fillStyle = box.colour;
    pen.fillRect(left, top, size > 3 ? size - 1 : Math.max(1, size), rowHeight - 1);
    const room = size - 9;
    if (room < 2 * letterWidth) continue;
    const text =
      pen.measureText(box.name).width <= room ? box.name : cutName(box.name, Math.floor(room / letterWidth));
    pen.fillStyle = boxInk;
    pen.fillText(text, left + 5, top + 12, room);
  }
}

/** `view` is { from, to, width, height, selected: { row, box } }. */
export function paintFlame(canvas, rows, view) {
  const { from, to, width, height, selected } = view;
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = canvas.getContext("2d");
  const { color, fontFamily } = getComputedStyle(canvas);
  const xOf = (time) => ((time - from) / (to - from)) * width;
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { font: `12px ${fontFamily}`, textBaseline: "middle", fillStyle: color });
  paintAxis(pen, view, xOf);
  for (const row of rows) if (row.heading) pen.fillText(row.heading, 5, row.top - 10);
  for (const row of rows) paintRow(pen, row, view, xOf);
  if (!selected) return;
  const left = Math.max(1, xOf(selected.box.start));
  const right = Math.min(width - 1, xOf(selected.box.start + selected.box.length));
  Object.assign(pen, { strokeStyle: color, lineWidth: 2 });
  if (right > 0 && left < width)
    pen.strokeRect(left, rows[selected.row].top, Math.max(1, right - left - 1), rowHeight - 1);
}
