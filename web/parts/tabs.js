import { choice, el } from "./dom.js";
import { hideTooltip } from "./tooltip.js";

/**
 * Shows one view at a time in `main`, and builds each when it is first shown. A view is
 * { name, build(side) } and, if it shows one side at a time, `bySide`. Returns the tab list.
 */
export function showTabs(main, views, sideLabels) {
  const built = new Map();
  const panel = el("div", { role: "tabpanel" });
  let [current, side] = [0, 0];
  const show = () => {
    const view = views[current];
    const key = `${current} ${view.bySide && side}`;
    if (!built.has(key)) built.set(key, view.build(side));
    for (const [at, tab] of tabs.entries()) {
      tab.setAttribute("aria-selected", at === current);
      tab.tabIndex = at === current ? 0 : -1;
    }
    sides.hidden = !view.bySide || sideLabels.length < 2;
    panel.setAttribute("aria-label", view.name);
    panel.replaceChildren(built.get(key));
    hideTooltip();
  };
  const open = (at) => {
    current = (at + views.length) % views.length;
    show();
    tabs[current].focus();
  };
  const onkeydown = (event) => {
    const next = { ArrowLeft: current - 1, ArrowRight: current + 1, Home: 0, End: -1 }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    open(next);
  };
  const tabs = views.map((view, at) => el("button", { role: "tab", onclick: () => open(at) }, view.name));
  const sides = choice("Profile", sideLabels, (chosen) => {
    side = chosen;
    show();
  });
  sides.classList.add("sides");
  main.append(sides, panel);
  show();
  return el("nav", { role: "tablist", onkeydown }, tabs);
}
