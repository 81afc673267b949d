import assert from "node:assert/strict";
import { test } from "node:test";
import { applyChange, commute, fromEdits, fromTextChange, toTextChanges } from "../out/lines.js";

function* cases(count) {
  let state = 1;
  const below = (n) => (state = (state * 48271) % 2147483647) % n;
  const text = (most) => Array.from({ length: below(most) }, () => ["a", "❯ ", "😀", "😁", "🨀", "\n", "\n"][below(7)]).join("");
  for (let i = 0; i < count; i++) {
    const lines = text(24).split("\n");
    const edits = [];
    for (let line = below(4); line <= lines.length && edits.length < 3; line += below(4)) {
      edits.push({ line, delete: below(Math.min(3, lines.length - line + 1)), text: text(6) + (below(4) ? "\n" : "") });
      line += edits.at(-1).delete;
    }
    yield { lines, edits, below, text };
  }
}

const offset = (lines, { line, character }) => lines.slice(0, line).reduce((sum, { length }) => sum + length + 1, character);
const start = (lines, line) => Math.min(offset(lines, { line, character: 0 }), lines.join("\n").length);
const splice = (text, from, to, added) => text.slice(0, from) + added + text.slice(to);

function applied(lines, changes) {
  const result = [...lines];
  for (const change of changes) applyChange(result, change);
  return result;
}

/** Applies text changes as VS Code does: all at once, on whole characters. */
function edited(lines, changes) {
  let [text, limit] = [lines.join("\n"), Infinity];
  for (const { range, text: added } of changes.toReversed()) {
    const [from, to] = [offset(lines, range.start), offset(lines, range.end)];
    assert.ok(from <= to && to <= limit && added.isWellFormed() && text.slice(0, from).isWellFormed());
    [text, limit] = [splice(text, from, to, added), from];
  }
  return text;
}

test("a patch gives the text that the protocol defines, in the report and in the editor", () => {
  for (const { lines, edits } of cases(20_000)) {
    const want = edits.reduceRight((text, e) => splice(text, start(lines, e.line), start(lines, e.line + e.delete), e.text), lines.join("\n"));
    const changes = fromEdits(lines, edits);
    assert.equal(applied(lines, changes).join("\n"), want, JSON.stringify({ lines, edits }));
    assert.equal(edited(lines, changes.toReversed().flatMap((c) => toTextChanges(lines, c))), want, JSON.stringify({ lines, edits }));
  }
});

test("a patch and typing that commute give one text in either order", () => {
  let commuted = 0;
  for (const { lines, edits, below, text } of cases(20_000)) {
    const [typing, typed] = [[], [...lines]];
    for (let n = below(4); n > 0; n--) {
      const line = below(typed.length);
      const end = Math.min(line + below(2), typed.length - 1);
      const change = { range: { start: { line, character: below(2) * typed[line].length }, end: { line: end, character: typed[end].length } }, text: text(4) };
      const want = edited(typed, [change]);
      typing.push(fromTextChange(typed, change));
      applyChange(typed, typing.at(-1));
      assert.equal(typed.join("\n"), want);
    }
    const patch = fromEdits(lines, edits);
    const after = commute(patch, typing);
    if (!after) continue;
    commuted++;
    const want = applied(lines, [...patch, ...after.typing]);
    assert.deepEqual(applied(typed, after.patch), want, JSON.stringify({ lines, patch, typing }));
    assert.equal(edited(typed, after.patch.toReversed().flatMap((c) => toTextChanges(typed, c))), want.join("\n"), JSON.stringify({ lines, patch, typing }));
  }
  assert.ok(commuted > 5000);
});

test("a patch does not step over typing in a line that it replaces", () => {
  assert.equal(commute([{ start: 1, end: 2, lines: ["❯ go"] }], [{ start: 1, end: 2, lines: ["gone"] }]), undefined);
});

test("edits outside the text, or out of order, are refused", () => {
  assert.throws(() => fromEdits(["a", ""], [{ line: 2, delete: 1, text: "" }]), RangeError);
  assert.throws(() => fromEdits(["a", ""], [{ line: 1, delete: 0, text: "b\n" }, { line: 0, delete: 0, text: "c\n" }]), RangeError);
});

test("a paste of half a million lines fits", () => {
  const lines = Array.from({ length: 500_000 }, (_, i) => String(i));
  assert.equal(applied(["a", "b"], [{ start: 1, end: 1, lines }]).join(), ["a", ...lines, "b"].join());
});
