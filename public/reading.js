// Reading content that the server rendered: unfolding and copying it, tracing a value, and the side sheet.

/** Longer text would not fit in an address, and is no single value. */
const MAX_TRACED = 500;

const sheet = /** @type {HTMLDialogElement | null} */ (document.querySelector("#sheet"));
const offer = /** @type {HTMLElement | null} */ (document.querySelector("#trace-selection"));
const transcript = /** @type {HTMLElement | null} */ (document.querySelector("#transcript"));
// The style sheet drops the outline's column at the same width.
const hasRoomToDock = matchMedia("(width > 1100px)");

/**
 * Handles plain clicks ahead of the review screen's island.
 * @param {string} selector
 * @param {(element: any, event: MouseEvent) => unknown} handler
 */
function onClick(selector, handler) {
  const listener = (/** @type {MouseEvent} */ event) => {
    const element = event.target instanceof Element && event.target.closest(selector);
    if (element && !event.ctrlKey && !event.metaKey) void handler(element, event);
  };
  document.addEventListener("click", listener, true);
}

/**
 * What the server has at an address. If it gives nothing, the control that asked is marked.
 * @param {string} address
 * @param {Element} control
 */
async function load(address, control) {
  const response = await fetch(address).catch(() => null);
  const text = response?.ok && !response.redirected ? await response.text() : null;
  control.classList.toggle("error", text === null);
  return text;
}

/**
 * Opens or closes the sheet. Docking changes the transcript's width, which must not move what is being read.
 * @param {() => void} change
 */
function keepingPlace(change) {
  const top = transcript?.getBoundingClientRect().top ?? 0;
  const places = [...(transcript?.querySelectorAll(".step, .chapter") ?? [])];
  const inView = places.filter((place) => place.getBoundingClientRect().bottom > top);
  const anchor = inView.find((place) => place.matches(".current")) ?? inView[0];
  const before = anchor?.getBoundingClientRect().top;
  change();
  sheet?.closest(".review")?.classList.toggle("docked", sheet.matches("[open]:not(:modal)"));
  if (transcript && anchor) transcript.scrollTop += anchor.getBoundingClientRect().top - before;
}

/**
 * @param {string} address
 * @param {Element} control
 */
async function openSheet(address, control) {
  const html = await load(address, control);
  if (html === null || !sheet?.lastElementChild) return;
  sheet.lastElementChild.innerHTML = html;
  sheet.dataset.address = address;
  if (!sheet.open) keepingPlace(() => (transcript && hasRoomToDock.matches ? sheet.show() : sheet.showModal()));
  // On the sheet itself, the arrow keys scroll it and every shortcut still works.
  /** @type {HTMLElement} */ (sheet.querySelector("[autofocus]") ?? sheet).focus();
}

function closeSheet() {
  keepingPlace(() => sheet?.close());
  transcript?.focus({ preventScroll: true });
}

/**
 * Whether the docked sheet already shows the panel of a link in the header.
 * @param {HTMLAnchorElement} link
 */
function isDocked(link) {
  if (!sheet?.open || !link.matches(".panels a")) return false;
  const shown = new URL(sheet.dataset.address ?? "", location.href);
  return shown.pathname === link.pathname && (!link.hasAttribute("data-of-step") || shown.search === link.search);
}

onClick("#sheet > form button", (_, event) => {
  event.preventDefault();
  closeSheet();
});

// A browser does this only for a modal dialog. In a field, the key just leaves the field.
addEventListener("keydown", ({ key, target }) => {
  const isTaken = document.querySelector("dialog:modal") ?? (target instanceof Element && target.closest("input, textarea, select, #find"));
  if (key === "Escape" && sheet?.open && !isTaken) closeSheet();
});

hasRoomToDock.addEventListener("change", () => sheet?.matches("[open]:not(:modal)") && closeSheet());

onClick(".part-tools button", async (button) => {
  const address = button.previousElementSibling.href;
  // Browsers offer the clipboard only over HTTPS or on loopback.
  if (!navigator.clipboard) return window.open(address);
  const text = await load(address, button);
  if (text === null) return;
  await navigator.clipboard.writeText(text);
  const { ariaLabel } = button;
  if (ariaLabel === button.dataset.done) return;
  button.ariaLabel = button.dataset.done;
  setTimeout(() => (button.ariaLabel = ariaLabel), 1500);
});

onClick("a[data-load=here]", async (link, event) => {
  event.preventDefault();
  const html = await load(link.href, link);
  if (html !== null) link.closest(".part").outerHTML = html;
});

onClick("a.traceable", (link, event) => {
  event.preventDefault();
  // Dragging over a part of the value also ends in a click.
  const selection = getSelection();
  if (selection?.isCollapsed || !selection?.containsNode(link, true)) return openSheet(link.href, link);
});

onClick("a[data-at-selection]", (link) => {
  const current = document.querySelector("#transcript .node.current")?.getAttribute("data-span");
  const span = current ?? new URLSearchParams(location.search).get("span");
  link.search = span ? new URLSearchParams({ span }).toString() : "";
});

// After the handler above, which completes the address.
onClick("a[data-load=sheet]", (link, event) => {
  event.preventDefault();
  return isDocked(link) ? closeSheet() : openSheet(link.href, link);
});

if (sheet?.lastElementChild) {
  const reveal = () => {
    sheet.scrollTop = 0;
    const lane = sheet.querySelector(".waterfall:last-child [aria-current]");
    if (lane && lane.getBoundingClientRect().bottom > innerHeight) lane.scrollIntoView({ block: "center" });
  };
  new MutationObserver(reveal).observe(sheet.lastElementChild, { childList: true });
}

function placeOffer() {
  const selection = getSelection();
  const value = selection?.toString().trim() ?? "";
  const range = value && value.length <= MAX_TRACED ? selection?.getRangeAt(0) : undefined;
  const node = range?.startContainer.parentElement?.closest("[data-origin] [data-span]");
  if (!offer) return;
  offer.hidden = !node;
  if (!range || !node) return;
  const originPanel = node.closest("[data-origin]")?.getAttribute("data-origin");
  const query = new URLSearchParams({ span: node.getAttribute("data-span") ?? "", value });
  offer.dataset.address = `${originPanel}?${query.toString()}`;
  const { left, top } = range.getBoundingClientRect();
  offer.style.left = `${Math.min(left, innerWidth - offer.offsetWidth)}px`;
  offer.style.top = `${top - offer.offsetHeight - 4}px`;
}

document.addEventListener("selectionchange", placeOffer);
document.addEventListener("scroll", placeOffer, true);
// Pressing it must not clear the selection.
offer?.addEventListener("mousedown", (event) => event.preventDefault());
onClick("#trace-selection", (button) => openSheet(button.dataset.address, button));

export {};
