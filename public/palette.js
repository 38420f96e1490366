// The command palette. The server says what matches.

import { on } from "./events.js";

const opener = /** @type {HTMLElement | null} */ (document.querySelector("[data-palette]"));

/** @param {HTMLElement} opener */
function openPalette(opener) {
  if (document.querySelector("dialog:modal")) return;
  const dialog = Object.assign(document.createElement("dialog"), { className: "picker", ariaLabel: opener.title });
  const input = Object.assign(document.createElement("input"), { role: "combobox", ariaExpanded: "true", autocomplete: "off" });
  const list = Object.assign(document.createElement("div"), { id: "palette-options", role: "listbox", ariaLabel: opener.title });
  input.placeholder = input.ariaLabel = opener.title;
  input.setAttribute("aria-controls", list.id);
  let place = 0;
  let answered = Promise.resolve();

  /** @param {number} wanted */
  function select(wanted) {
    const options = [...list.children];
    place = (wanted + options.length) % Math.max(options.length, 1);
    options.forEach((option, own) => (option.ariaSelected = String(own === place)));
    input.setAttribute("aria-activedescendant", options[place]?.id ?? "");
    options[place]?.scrollIntoView({ block: "nearest" });
  }

  async function ask() {
    const typed = input.value;
    const reply = await fetch(`${opener.dataset.palette}?${new URLSearchParams({ q: typed })}`).catch(() => null);
    const html = reply?.ok && !reply.redirected ? await reply.text() : "";
    if (typed !== input.value) return;
    list.innerHTML = html;
    select(0);
  }

  input.addEventListener("input", () => (answered = ask()));
  input.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    if (event.key === "ArrowDown") select(place + 1);
    else if (event.key === "ArrowUp") select(place - 1);
    // A fast typist's Enter is meant for what they typed, and not for what is still shown.
    else if (event.key === "Enter") void answered.then(() => list.querySelectorAll("a")[place]?.click());
    else return;
    event.preventDefault();
  });
  dialog.addEventListener("close", () => dialog.remove());
  addEventListener("pagehide", () => dialog.remove(), { once: true });
  dialog.append(input, list);
  document.body.append(dialog);
  dialog.showModal();
  answered = ask();
}

on("click", "[data-palette]", openPalette);
addEventListener("keydown", (event) => {
  if (!opener || !(event.ctrlKey || event.metaKey) || event.shiftKey || event.altKey || event.key.toLowerCase() !== "k") return;
  event.preventDefault();
  openPalette(opener);
});
