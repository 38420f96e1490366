// Unfolds, highlights and scrolls to the hit that the find bar's attributes name. Highlights are ranges,
// so the transcript's elements stay as the server sent them.

import { rangesIn, spelled } from "./ranges.js";

const [bar, transcript, sheet] = ["find", "transcript", "sheet"].map(
  (id) => /** @type {HTMLElement} */ (document.getElementById(id)),
);
/** What of a node is the record's own text. */
const content = ".part, .title > :is(.mono, .clip)";
/** @type {WeakSet<Element>} */
const requested = new WeakSet();
/** The move whose hit has been brought into view. After that, the reader may scroll and fold freely. */
let shownMove = "";

/**
 * The same rule as the server's, in `search.rs`.
 * @param {string} text
 */
function patternFor(text) {
  const words = text.trim().split(/\s+/);
  return new RegExp(words.map((word) => spelled(word, "[*`]*")).join("[*`]*\\s[\\s*`]*"), "giu");
}

/**
 * A node's own elements that match, without those of the thoughts nested in it.
 * @param {Element} node
 * @param {string} selector
 */
function own(node, selector) {
  return [...node.querySelectorAll(selector)].filter((element) => element.closest(".node") === node);
}

/**
 * @param {Range} hit
 */
function bringIntoView(hit) {
  const holder = hit.startContainer.parentElement;
  for (let fold = holder?.closest("details"); fold; fold = fold.parentElement?.closest("details")) fold.open = true;
  const [{ top, bottom }, view] = [hit.getBoundingClientRect(), transcript.getBoundingClientRect()];
  const isClear = top > bar.getBoundingClientRect().bottom && bottom < view.bottom - 20;
  if (!isClear) transcript.scrollTop += top - view.top - view.height / 2;
}

/**
 * Selects the sentence that holds a hit, so that it can be quoted without a mouse.
 * @param {Range} hit
 */
function selectSentence({ startContainer, startOffset, endContainer, endOffset }) {
  const sentences = new Intl.Segmenter(undefined, { granularity: "sentence" });
  const first = sentences.segment(startContainer.nodeValue ?? "").containing(startOffset);
  const last = sentences.segment(endContainer.nodeValue ?? "").containing(endOffset - 1);
  if (!first || !last) return;
  const end = last.index + last.segment.trimEnd().length;
  getSelection()?.setBaseAndExtent(startContainer, first.index, endContainer, end);
}

function paint() {
  if (bar.hidden) CSS.highlights.get("hit")?.forEach((hit) => selectSentence(/** @type {Range} */ (hit)));
  CSS.highlights.delete("match");
  CSS.highlights.delete("hit");
  const { text = "", row, nth, moves = "" } = bar.dataset;
  const node = !bar.hidden && text.trim() && document.getElementById(`n${row}`);
  if (!node) return;
  const pattern = patternFor(text);
  const matches = new Highlight();
  const areas = [node.closest(".chunk"), sheet];
  for (const element of areas.flatMap((area) => [...(area?.querySelectorAll(content) ?? [])])) {
    for (const range of rangesIn(element, pattern)) matches.add(range);
  }
  CSS.highlights.set("match", matches);

  const folded = own(node, 'a[data-load="here"]:not(.error)');
  if (folded.length > 0 && shownMove !== moves) {
    // The rest of a long text arrives as a change to the transcript, which paints again.
    for (const link of folded.filter((link) => !requested.has(link))) {
      requested.add(link);
      /** @type {HTMLElement} */ (link).click();
    }
    return;
  }
  const ranges = own(node, content).flatMap((element) => rangesIn(element, pattern));
  // Rendering can drop a match, such as one in a link's address.
  const hit = ranges[Number(nth)] ?? ranges.at(-1);
  if (hit) CSS.highlights.set("hit", Object.assign(new Highlight(hit), { priority: 1 }));
  if (hit && shownMove !== moves) bringIntoView(hit);
  shownMove = moves;
}

let frame = 0;
// In the next frame, so that the island has scrolled to the step first.
const observer = new MutationObserver(() => {
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(paint);
});
observer.observe(bar, { attributes: true });
for (const area of [transcript, sheet]) observer.observe(area, { childList: true, subtree: true });
