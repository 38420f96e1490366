// Highlights what the reviewer has quoted, in the transcript and in the panels. The island lists the quotes.

import { rangesIn, spelled } from "./ranges.js";

/** Characters. A longer quote is found a piece at a time, since a pattern's size is limited. */
const PIECE = 400;

const [list, transcript, sheet] = ["quotes", "transcript", "sheet"].map(
  (id) => /** @type {HTMLElement} */ (document.getElementById(id)),
);

/**
 * Spaces count for nothing, since a selection has line breaks that the page's text lacks.
 * @param {string} text
 */
function patternsFor(text) {
  const characters = [...text.replace(/\s+/g, "")];
  const starts = Array.from({ length: Math.ceil(characters.length / PIECE) }, (_, piece) => piece * PIECE);
  // The last piece is as long as the others, or it could match anywhere.
  const pieces = starts.map((start) => characters.slice(0, start + PIECE).slice(-PIECE).join(""));
  return pieces.map((piece) => new RegExp(spelled(piece, "\\s*"), "gu"));
}

function paint() {
  /** @type {{ span: string, text: string }[]} */
  const quotes = JSON.parse(list.dataset.quotes ?? "[]");
  const highlight = new Highlight();
  for (const { span, text } of quotes) {
    for (const node of document.querySelectorAll(`[data-span="${CSS.escape(span)}"]`)) {
      for (const pattern of patternsFor(text)) {
        // A selection may run on from a call into its result.
        const range = rangesIn(node, pattern)[0] ?? rangesIn(node.closest(".step") ?? node, pattern)[0];
        if (range) highlight.add(range);
      }
    }
  }
  CSS.highlights.set("quote", highlight);
}

const observer = new MutationObserver(paint);
observer.observe(list, { attributes: true });
for (const area of [transcript, sheet]) observer.observe(area, { childList: true, subtree: true });
paint();
