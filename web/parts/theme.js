import { el } from "./dom.js";

/** The page follows the system's theme until this is pressed. */
export function themeButton() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const { style } = document.documentElement;
  const isDark = () => (style.colorScheme ? style.colorScheme === "dark" : system.matches);
  const announce = () => {
    button.textContent = isDark() ? "Light theme" : "Dark theme";
    dispatchEvent(new Event("themechange"));
  };
  const onclick = () => {
    style.colorScheme = isDark() ? "light" : "dark";
    announce();
  };
  const button = el("button", { class: "theme", onclick });
  system.addEventListener("change", announce);
  announce();
  return button;
}
