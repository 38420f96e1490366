// Resizes the review screen's side panels, by pointer or keyboard, and remembers their widths.

const screen = /** @type {HTMLElement} */ (document.querySelector(".review"));
const narrowest = 180;
const keyStep = 20;

/** @param {HTMLElement} divider */
function attach(divider) {
  const name = divider.dataset.resizes;
  const panel = /** @type {HTMLElement} */ (screen.querySelector(`.${name}`));
  const [property, storageKey] = [`--${name}-width`, `stepmark.width.${name}`];
  // The rubric grows to the left, and the others to the right.
  const direction = name === "panel" ? -1 : 1;
  // The style sheet holds the same shares, for when the window shrinks later.
  const widest = () => Math.round(innerWidth * (name === "dock" ? 0.45 : 0.35));

  /** @param {number} [width] The default, if absent. */
  function resize(width) {
    const value = width === undefined ? "" : `${Math.round(Math.max(narrowest, Math.min(width, widest())))}px`;
    screen.style.setProperty(property, value);
    localStorage.setItem(storageKey, value);
  }

  function announce() {
    divider.ariaValueMin = String(narrowest);
    divider.ariaValueMax = String(widest());
    divider.ariaValueNow = String(panel.offsetWidth);
  }

  screen.style.setProperty(property, localStorage.getItem(storageKey));
  announce();
  new ResizeObserver(announce).observe(panel);

  divider.addEventListener("pointerdown", (down) => {
    const width = panel.offsetWidth;
    divider.setPointerCapture(down.pointerId);
    divider.onpointermove = (move) => resize(width + direction * (move.clientX - down.clientX));
  });
  // A drag must not select text, or take the arrow keys away from the steps.
  divider.addEventListener("mousedown", (event) => event.preventDefault());
  divider.addEventListener("lostpointercapture", () => (divider.onpointermove = null));
  divider.addEventListener("dblclick", () => resize());
  divider.addEventListener("keydown", (event) => {
    /** @type {Record<string, number | undefined>} */
    const widths = {
      ArrowLeft: panel.offsetWidth - direction * keyStep,
      ArrowRight: panel.offsetWidth + direction * keyStep,
      Home: narrowest,
      End: widest(),
      Enter: undefined,
    };
    if (!(event.key in widths) || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    resize(widths[event.key]);
  });
}

for (const divider of screen.querySelectorAll(".divider")) attach(/** @type {HTMLElement} */ (divider));

export {};
