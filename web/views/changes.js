import { seriesColour } from "../parts/colours.js";
import { caption, el, emptyView, legend } from "../parts/dom.js";
import { formatTime } from "../parts/format.js";
import { groupedTable, largestOf } from "../parts/grouped_table.js";

function changeColumns(table) {
  const largest = largestOf(
    ["a", "b"].flatMap((side) => table[side].map((us, at) => us + table[`${side}Margin`][at])),
  );
  const percent = (us) => `${(100 * Math.max(0, us)) / largest}%`;
  const bar = (side, number, at) => {
    const [us, margin] = [table[side][at], table[`${side}Margin`][at]];
    const whisker = `left:${percent(us - margin)};right:${percent(largest - us - margin)}`;
    const filled = us > 0 && el("i", { style: `width:${percent(us)};background:${seriesColour(number)}` });
    return el("div", { class: "paired" }, filled, margin > 0 && el("u", { style: whisker }));
  };
  const column = (title, name, show, kind) => ({ title, value: ({ at }) => table[name][at], show, kind });
  const timeUnless = (status) => (us, row) => row.status !== status && formatTime(us);
  return [
    column("", "a", (_, { at }) => [bar("a", 0, at), bar("b", 1, at)], "bar"),
    column("A", "a", timeUnless("added")),
    column("B", "b", timeUnless("removed")),
    column("Change", "change", (us) => (us > 0 ? "+" : "") + formatTime(us)),
    column("95%", "changeMargin", (us) => us != null && `± ${formatTime(us)}`, "number extra"),
    column("Verdict", "status", (_, { at }) => table.verdict[at], "name verdict"),
  ];
}

export function changesView({ changes, sides }) {
  if (!changes.groupings) return emptyView("No rows to compare", "A side has no times for its nodes.");
  const tones = { faster: "good", slower: "bad" };
  const contents = (table) => ({
    columns: changeColumns(table),
    rows: table.name.map((name, at) => ({
      name,
      at,
      status: table.status[at],
      tone: tones[table.status[at]],
    })),
  });
  return groupedTable(
    changes.groupings,
    contents,
    legend(sides.map((side, number) => [side.label, seriesColour(number)])),
    caption(`${changes.quantity} per run, with 95% intervals. A change marked ~ may be noise.`),
  );
}
