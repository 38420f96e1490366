// Finds text in what the server rendered, as ranges that can be highlighted.

/** What is only a control or a preview, and not the record's own text. */
const controls = "summary, button, a[data-load], [hidden], [aria-hidden]";

/**
 * A pattern for exactly these characters.
 * @param {string} word
 * @param {string} between What may stand between them.
 */
export function spelled(word, between) {
  return [...word].map((c) => `\\u{${c.codePointAt(0)?.toString(16)}}`).join(between);
}

/**
 * The matches in an element. One may run across several text nodes.
 * @param {Element} element
 * @param {RegExp} pattern
 */
export function rangesIn(element, pattern) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  /** @type {{ node: Node, start: number }[]} */
  const pieces = [];
  let text = "";
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    if (node.parentElement?.closest(controls)) continue;
    pieces.push({ node, start: text.length });
    text += node.nodeValue;
  }
  let at = 0;
  /** @param {number} offset Never less than the one before. */
  const pieceAt = (offset) => {
    while ((pieces[at + 1]?.start ?? Infinity) <= offset) at++;
    return pieces[at];
  };
  return [...text.matchAll(pattern)].map(({ index, 0: { length } }) => {
    const [first, last, range] = [pieceAt(index), pieceAt(index + length - 1), new Range()];
    range.setStart(first.node, index - first.start);
    range.setEnd(last.node, index + length - last.start);
    return range;
  });
}
