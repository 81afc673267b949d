import assert from "node:assert/strict";
import { test } from "node:test";
import { endsDraft, moveLayout, moveOffset, sectionsAround } from "../out/layout.js";

/** Lines 5 and 6 are the draft, and line 7 is the closing marker. */
const layout = { draft: { start: 5, end: 7 }, prompt_line: 6, turns: [{ start: 1, answer: 2, end: 4 }], spans: [{ start: 7, end: 8 }] };
const change = ([line, character], [endLine, endCharacter], text) => ({ range: { start: { line, character }, end: { line: endLine, character: endCharacter } }, text });

for (const [name, edit, draft, promptLine] of [
  ["a key", change([6, 0], [6, 0], "a"), { start: 5, end: 7 }, 6],
  ["Enter at the end of the draft", change([6, 3], [6, 3], "\r\n"), { start: 5, end: 8 }, 6],
  ["a line inserted above the closing marker", change([7, 0], [7, 0], "\n"), { start: 5, end: 8 }, 6],
  ["more of an answer", change([4, 0], [4, 0], "a\nb\n"), { start: 7, end: 9 }, 8],
  ["an answer inserted at the prompt line", change([6, 0], [6, 0], "a\nb\n"), { start: 5, end: 9 }, 8],
  ["the draft's last line deleted", change([6, 0], [7, 0], ""), { start: 5, end: 6 }, 6],
  ["two lines joined", change([5, 4], [6, 0], ""), { start: 5, end: 6 }, 5],
  ["lines added below", change([7, 24], [7, 24], "\n\n"), { start: 5, end: 7 }, 6],
]) {
  test(`the draft and the prompt line follow ${name}`, () => {
    const moved = moveLayout(layout, edit);
    assert.deepEqual([moved.draft, moved.prompt_line], [draft, promptLine]);
  });
}

test("the prompt ends on the draft's last line with text, and on the blank lines below that", () => {
  const ends = (blank) => [4, 5, 6, 7].filter((line) => endsDraft(layout, line, (below) => blank.includes(below)));
  assert.deepEqual(ends([6]), [5, 6]);
  assert.deepEqual(ends([]), [6]);
});

test("the sections around the exchange take no notice of an answer's headings", () => {
  const lines = ["# Plan", "## Earlier", "## Talk", "<!-- agent:exchange -->", "❯ Why?", "# Because", "", "<!-- /agent:exchange -->", "### Aside", "## Later"];
  const sections = sectionsAround({ turns: [{ start: 4, end: 6 }], draft: { start: 6, end: 7 } }, lines);
  assert.deepEqual(sections, [{ start: 2, end: 9 }, { start: 0, end: 10 }]);
});

test("the end of a prompt moves with a patch above it, and stays before what is typed there", () => {
  const after = (rangeOffset, rangeLength, text) => moveOffset(10, { rangeOffset, rangeLength, text });
  assert.deepEqual([after(2, 1, "abc\n"), after(10, 0, "x"), after(9, 1, ""), after(8, 5, "y"), after(12, 1, "")], [13, 10, 9, 9, 10]);
});
