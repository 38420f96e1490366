// Pages of rows: J and K move through them, and any other key presses the control that has it as its `data-key`.

import { on } from "./events.js";

const list = /** @type {HTMLElement | null} */ (document.querySelector("[data-rows]"));
const preview = /** @type {HTMLElement | null} */ (document.querySelector("#preview"));
const rows = /** @type {HTMLElement[]} */ ([...(list?.querySelectorAll("[data-row-item]") ?? [])]);
/** Where the reader was, for when a post reloads the page or they come back to it. */
const PLACE = "stepmark.row";
/** @type {HTMLElement | undefined} */
let current;

/** @param {HTMLElement} row */
async function showPreview(row) {
  if (!preview || !row.dataset.preview) return;
  preview.hidden = false;
  const reply = await fetch(row.dataset.preview).catch(() => null);
  const html = reply?.ok && !reply.redirected ? await reply.text() : null;
  if (row !== current) return;
  if (html === null) preview.textContent = preview.dataset.failed ?? "";
  else preview.innerHTML = html;
}

/** @param {HTMLElement | undefined} row */
function mark(row) {
  current?.classList.remove("at-hand");
  current = row;
  row?.classList.add("at-hand");
  sessionStorage.setItem(PLACE, JSON.stringify([location.href, row ? rows.indexOf(row) : -1]));
}

/** @param {number} place */
function goTo(place) {
  const row = rows[Math.max(0, Math.min(place, rows.length - 1))];
  mark(row);
  row?.focus({ preventScroll: true });
  row?.scrollIntoView({ block: "nearest" });
  return row;
}

/**
 * Goes to the first row after a heading in the list: the one with this id, or else the one to start at.
 * @param {string} hash
 */
function goToHeading(hash) {
  const heading = list?.querySelector(`[id="${CSS.escape(hash.slice(1))}"]`) ?? list?.querySelector("[data-rows-start]");
  if (!heading) return;
  const row = rows.find((row) => heading.compareDocumentPosition(row) & Node.DOCUMENT_POSITION_FOLLOWING);
  mark(row);
  row?.focus({ preventScroll: true });
  heading.scrollIntoView();
}

/** With nothing ticked, an act is meant for the row at hand. */
function tickIfNone() {
  if (!list?.querySelector("[name=id]:checked")) current?.querySelector("input")?.click();
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const target = /** @type {HTMLElement} */ (event.target);
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || document.querySelector("dialog[open]")) return;
  if (target.matches("input:not([type=checkbox]), textarea, select")) {
    if (event.key === "Escape") (current ?? document.body).focus({ preventScroll: true });
    return;
  }
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (key === "j" || key === "k") {
    const row = goTo(current ? rows.indexOf(current) + (key === "j" ? 1 : -1) : 0);
    if (row) void showPreview(row);
  } else if (key === "Escape" && preview) {
    preview.hidden = true;
  } else {
    if (event.repeat || (key === "Enter" && target.matches("a, button, summary"))) return;
    const own = `[data-key="${CSS.escape(key)}"]`;
    const control = /** @type {HTMLElement | null} */ (current?.querySelector(own) ?? document.querySelector(`${own}:not([data-row-item] *)`));
    if (!control) return;
    if (control.matches("input:not([type=checkbox])")) control.focus();
    else control.click();
  }
  event.preventDefault();
}

if (list) {
  addEventListener("keydown", onKey);
  on("click", "[data-takes-rows]", tickIfNone);
  on("click", "[data-row-item]", (row, { target }) => {
    mark(row);
    if (!target.closest("a, button, input, label")) void showPreview(row);
  });

  on("dragstart", "[data-row-item][draggable]", (row, event) => {
    const box = row.querySelector("[name=id]");
    // A row that is not ticked goes by itself.
    if (!box.checked) for (const other of list.querySelectorAll("input")) other.checked = other === box;
    box.dispatchEvent(new Event("change", { bubbles: true }));
    event.dataTransfer.setData("application/x-stepmark-row", box.value);
  });
  on("dragover", "[data-takes-rows][value]", (target, event) => {
    if (!event.dataTransfer.types.includes("application/x-stepmark-row")) return;
    event.preventDefault();
    target.classList.add("over");
  });
  on("dragleave", "[data-takes-rows]", (target) => target.classList.remove("over"));
  on("drop", "[data-takes-rows][value]", (target, event) => {
    event.preventDefault();
    target.classList.remove("over");
    target.click();
  });

  const [address, place] = JSON.parse(sessionStorage.getItem(PLACE) ?? "[]");
  if (address === location.href && place >= 0) goTo(place);
  else if (list.dataset.rows === "start") goTo(0);
  else goToHeading(location.hash);

  on("click", "a[data-key][href^='#']", (link, event) => {
    event.preventDefault();
    goToHeading(link.hash);
  });
}
