// Filters that apply as they change. The next page gives the focus back, and keeps open what was.

import { on } from "./events.js";

const FOCUS = "stepmark.focus";

/** @param {HTMLFormElement} form */
function apply(form) {
  setTimeout(() => {
    const focused = form.contains(document.activeElement) ? document.activeElement?.getAttribute("name") : null;
    // Pressing Enter in the search should leave the keys to the rows.
    if (focused && focused !== "q") sessionStorage.setItem(FOCUS, focused);
    form.requestSubmit();
  });
}

on("change", "form[data-applies]", (form, { target }) => {
  // A date reports a change with every digit of its year.
  const isHalfTyped = target.type === "date" && target.value !== "" && target.value < "1970";
  if (!isHalfTyped) apply(form);
});

for (const fold of document.querySelectorAll("details")) {
  const key = fold.dataset.staysOpen && `stepmark.open.${fold.dataset.staysOpen}`;
  if (!key) continue;
  fold.open = sessionStorage.getItem(key) === "true";
  fold.addEventListener("toggle", () => sessionStorage.setItem(key, String(fold.open)));
}
/** @type {HTMLElement | null} */ (document.querySelector(`[data-applies] [name="${sessionStorage.getItem(FOCUS)}"]`))?.focus();
sessionStorage.removeItem(FOCUS);
