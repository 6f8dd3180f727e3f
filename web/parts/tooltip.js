import { el } from "./dom.js";

let tooltip;

/** The first line is the title. `x` and `y` are in the window. */
export function showTooltip(x, y, [title, ...lines]) {
  tooltip ??= document.body.appendChild(el("div", { class: "tooltip", role: "status" }));
  tooltip.replaceChildren(el("b", {}, title), ...lines.filter(Boolean).map((line) => el("div", {}, line)));
  tooltip.hidden = false;
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  const left = Math.max(4, Math.min(x + 14, document.documentElement.clientWidth - width - 4));
  tooltip.style.translate = `${left}px ${y + 18 + height > innerHeight ? y - height - 10 : y + 18}px`;
}

export function hideTooltip() {
  if (tooltip) tooltip.hidden = true;
}
