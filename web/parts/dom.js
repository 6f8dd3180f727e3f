/** Strings among `children` become text nodes, so a name is never read as markup. */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null) element.setAttribute(name, value);
  }
  element.append(...children.flat(2).filter(Boolean));
  return element;
}

export function el(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

export function shape(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function card(title, ...children) {
  return el("section", { class: "card" }, el("h2", {}, title), ...children);
}

export function caption(text) {
  return el("p", { class: "caption" }, text);
}

export function emptyView(title, reason) {
  return el("section", { class: "card empty" }, el("h2", {}, title), el("p", {}, reason));
}

export function noNodesView() {
  return emptyView("No node was timed", "Measure with runs, and with a --method other than none.");
}

/** `entries` holds [text, colour]. */
export function legend(entries) {
  const item = ([text, colour]) => el("li", {}, el("i", { style: `background:${colour}` }), text);
  return el("ul", { class: "legend" }, entries.map(item));
}

/** `pairs` holds [label, content]. Those without content are left out. */
export function factList(pairs) {
  const shown = pairs.filter((pair) => pair?.[1]);
  return el("dl", {}, ...shown.map(([label, content]) => [el("dt", {}, label), el("dd", {}, content)]));
}

/** The first column holds names, and the others numbers. */
export function plainTable(headers, rows) {
  const line = (tag, cells) =>
    el("tr", {}, ...cells.map((cell, at) => el(tag, { class: at === 0 ? "name" : "number" }, cell)));
  const body = rows.map((cells) => line("td", cells));
  return el("table", {}, el("thead", {}, line("th", headers)), el("tbody", {}, body));
}

/** A row of buttons of which one is pressed, at first the first. */
export function choice(label, options, onChoose) {
  const choose = (chosen) => {
    for (const [at, button] of buttons.entries()) button.setAttribute("aria-pressed", at === chosen);
    onChoose(chosen);
  };
  const buttons = options.map((text, at) =>
    el("button", { "aria-pressed": at === 0, title: text, onclick: () => choose(at) }, text),
  );
  return el("div", { class: "choice", role: "group", "aria-label": label }, buttons);
}

/** Calls `draw` once the element is shown, and whenever its width changes. */
export function whenSized(element, draw) {
  let drawnWidth = 0;
  new ResizeObserver(() => {
    const width = element.clientWidth;
    if (width === 0 || width === drawnWidth) return;
    drawnWidth = width;
    draw(width);
  }).observe(element);
}

export function indices(list) {
  return Array.from(list.keys());
}
