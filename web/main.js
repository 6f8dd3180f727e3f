import { el } from "./parts/dom.js";
import { showTabs } from "./parts/tabs.js";
import { themeButton } from "./parts/theme.js";
import { changesView } from "./views/changes.js";
import { curveCards } from "./views/curves.js";
import { latencyView } from "./views/latency.js";
import { memoryView } from "./views/memory.js";
import { modulesView } from "./views/modules.js";
import { programCard } from "./views/program.js";
import { rooflineView } from "./views/roofline.js";
import { tableView } from "./views/table.js";
import { timelineView } from "./views/timeline.js";

function readData() {
  const packed = atob(document.getElementById("data").textContent);
  const bytes = new Uint8Array(packed.length);
  for (let at = 0; at < packed.length; at++) bytes[at] = packed.charCodeAt(at);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).json();
}

function viewsOf(data, overview) {
  const summaries = document.querySelectorAll("template.summary");
  const ofSide = (name, build) => ({ name, bySide: true, build: (side) => build(data.sides[side]) });
  return [
    { name: "Overview", build: () => overview },
    data.changes && { name: "Changes", build: () => changesView(data) },
    summaries.length > 0 && {
      name: data.eachSide,
      bySide: true,
      build: (side) => el("div", {}, summaries[side].content),
    },
    data.changes
      ? { name: "Latency", build: () => latencyView(...data.sides) }
      : ofSide("Latency", latencyView),
    ofSide("Table", tableView),
    ofSide("Modules", modulesView),
    ofSide("Timeline", timelineView),
    ofSide("Roofline", rooflineView),
    ofSide("Memory", memoryView),
  ].filter(Boolean);
}

document.querySelector(".masthead").append(themeButton());
const pageData = await readData();
if (pageData.sweep) document.getElementById("curves").append(...curveCards(pageData.sweep));
if (pageData.program?.lanes.length) document.getElementById("program").append(programCard(pageData.program));
if (pageData.sides.length > 0) {
  const views = viewsOf(pageData, document.getElementById("overview"));
  const labels = pageData.sides.map((side) => side.label);
  document.querySelector("header").append(showTabs(document.querySelector("main"), views, labels));
}
