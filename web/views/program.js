import { namedColours, otherTint } from "../parts/colours.js";
import { caption, card } from "../parts/dom.js";
import { Flame } from "../parts/flame.js";
import { formatTime } from "../parts/format.js";

/** All sessions and threads of a recorded program, along its wall time. */
export function programCard(program) {
  const colours = namedColours(program.sessions);
  const rows = program.lanes.map((lane) => ({
    heading: `Thread ${lane.thread + 1}`,
    boxes: lane.session.map((session, at) => ({
      start: lane.startNs[at] / 1e3,
      length: lane.lengthNs[at] / 1e3,
      name: (lane.isStart[at] ? "starting " : "") + program.sessions[session],
      colour: lane.isStart[at] ? otherTint : colours.of(program.sessions[session]),
    })),
  }));
  const flame = new Flame({
    label: "The program's timeline",
    rows,
    total: program.length,
    describe: (box) => [box.name, `${formatTime(box.length)}, from ${formatTime(box.start)}`],
    onSelect: () => {},
  });
  const help = "A gap is time outside ONNX Runtime. Drag to pan. Double-click, or scroll with Ctrl, to zoom.";
  const cut = program.isCut ? " Only the first runs are kept." : "";
  return card("Timeline", flame.controls, flame.element, colours.legend(), caption(help + cut));
}
