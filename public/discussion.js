// Keeps a discussion's page where the lead is. It asks the server, so any server will do and a reconnect needs nothing.

const POLL_MS = 1000;
const page = /** @type {HTMLElement} */ (document.querySelector(".discussion"));

const transcript = page.querySelector("[data-current]");
const steps = transcript?.querySelectorAll(`[data-step="${transcript.getAttribute("data-current")}"]`) ?? [];
for (const step of steps) step.classList.add("current");
steps[0]?.scrollIntoView({ block: "center" });

// A reload would lose what is being typed, so the page then waits to be asked.
let isTyping = false;
page.addEventListener("input", () => (isTyping = true));
let isLeaving = false;
document.addEventListener("submit", () => (isLeaving = true));

addEventListener("keydown", ({ key, target, ctrlKey, metaKey, altKey }) => {
  const isElsewhere = target instanceof Element && target.closest("input, select, textarea, dialog");
  if (ctrlKey || metaKey || altKey || isElsewhere) return;
  const way = { j: "next", arrowright: "next", k: "previous", arrowleft: "previous" }[key.toLowerCase()];
  /** @type {HTMLElement | null} */ (page.querySelector(`[data-go="${way}"] :is(a[href], button)`))?.click();
});

async function poll() {
  /** @type {number | undefined} */
  const changed = await fetch(page.dataset.position ?? "", { signal: AbortSignal.timeout(10 * POLL_MS) })
    .then((reply) => (reply.ok ? reply.json() : undefined))
    .catch(() => undefined);
  page.querySelector("[data-offline]")?.toggleAttribute("hidden", changed !== undefined);
  if (changed !== undefined) {
    const hasMoved = String(changed) !== page.dataset.changed;
    if (hasMoved && "following" in page.dataset && !isTyping && !isLeaving) return location.reload();
    page.querySelector("[data-rejoin]")?.toggleAttribute("hidden", changed === 0);
  }
  setTimeout(poll, POLL_MS);
}

setTimeout(poll, POLL_MS);

export {};
