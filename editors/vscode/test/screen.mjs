// Functions that run in the page, and say what a person would see there.

/** Returns the text that is neither covered nor scrolled away, but for the Explorer's. */
export function visibleText() {
  const range = document.createRange();
  const isSeen = (parent, { left, top, width, height }) => {
    const hit = document.elementFromPoint(left + width / 2, top + height / 2);
    const letsThrough = hit?.contains(parent) && window.getComputedStyle(parent).pointerEvents === "none";
    return hit === parent || letsThrough || hit?.matches(".cursor");
  };
  const read = (node) => {
    if (node.nodeType === node.TEXT_NODE) {
      return node.data.split("").filter((_, i) => {
        range.setStart(node, i);
        range.setEnd(node, i + 1);
        const box = range.getBoundingClientRect();
        return box.height > 0 && isSeen(node.parentElement, box);
      }).join("");
    }
    if (node.nodeType !== node.ELEMENT_NODE || node.matches(".sidebar, .margin, .monaco-aria-container") || !node.checkVisibility()) return "";
    const children = [...node.childNodes];
    if (node.matches(".view-lines")) children.sort((a, b) => a.offsetTop - b.offsetTop);
    const drawnAfter = node.matches(".view-line [class*=ced-]") ? (/^"(.*)"$/.exec(window.getComputedStyle(node, "::after").content)?.[1] ?? "") : "";
    return children.map(read).join("") + drawnAfter + (node.matches("div, p") ? "\n" : "");
  };
  return read(document.body).replaceAll("\u00a0", " ").replaceAll("\u200b", "").replace(/\n+/g, "\n");
}

/** Returns a line's background, the opacity of its text, and what is drawn after it. It is null for one out of view. */
export function drawing(line) {
  const editor = document.querySelector(".editor-group-container.active .monaco-editor");
  const number = [...editor.querySelectorAll(".line-numbers")].find(({ textContent }) => textContent === String(line + 1));
  if (!number) return null;
  const inRow = (layer, selector) => [...editor.querySelector(layer).children]
    .filter(({ style }) => style.top === number.parentElement.style.top)
    .flatMap((row) => [...row.querySelectorAll(selector)]);
  const spans = inRow(".view-lines", "span span");
  const after = spans.map((span) => window.getComputedStyle(span, "::after").content).filter((content) => content.startsWith('"'));
  return {
    backgrounds: [...new Set(inRow(".view-overlays", ".cdr[class*=TextEditorDecorationType]").map((box) => window.getComputedStyle(box).backgroundColor))],
    opacity: spans[0] ? window.getComputedStyle(spans[0]).opacity : "1",
    hint: after.map((content) => content.slice(1, -1)).join(""),
  };
}

/** Collects the texts of notifications in window.told, since they go by themselves. */
export function listen() {
  window.told = new Map();
  const messages = document.getElementsByClassName("notification-list-item-message");
  window.setInterval(() => {
    for (const message of messages) {
      const toast = message.closest(".notification-toast") ?? message;
      if (message.textContent && !toast.isForgotten) window.told.set(toast, message.textContent.replaceAll("\u200b", ""));
    }
  }, 100);
}

export function told() {
  return [...window.told.values()];
}

export function forget() {
  for (const toast of window.told.keys()) toast.isForgotten = true;
  window.told.clear();
}
