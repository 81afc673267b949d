import assert from "node:assert/strict";
import { test } from "node:test";
import { withButtons } from "../out/remedies.js";

test("a hint names buttons in place of commands", () => {
  const { text, remedies } = withButtons("Run `docsync commit FILE`, or run `docsync recover FILE --accept`.");
  assert.equal(text, "Choose “Commit”, or choose “Accept the Text”.");
  assert.deepEqual(remedies.map(({ command, flags }) => [command, flags]), [["recover", { accept: true }], ["commit", undefined]]);
});

test("an unknown outcome gets a button for each verdict, with the problem's own key", () => {
  const { remedies } = withButtons("Look, then run `docsync recover --outcome KEY` with --landed or --retry.", "k1");
  assert.deepEqual(remedies.map(({ flags }) => flags), [{ outcome: "k1", landed: true }, { outcome: "k1", retry: true }]);
});

test("a command with other arguments gets no button", () => {
  const hint = "Run `docsync undo FILE --all` or `docsync run other.md`.";
  assert.deepEqual(withButtons(hint), { text: hint, remedies: [] });
});

test("a warning that names the file in words gets buttons too", () => {
  const retried = withButtons("it is still in a.go; `docsync undo` with the file's name and --turn 0a1b-2c takes it back");
  assert.equal(retried.text, "it is still in a.go; “Undo the Earlier Try” takes it back");
  assert.deepEqual(retried.remedies.map(({ command, flags }) => [command, flags]), [["undo", { turn: "0a1b-2c" }]]);

  const long = withButtons("`docsync compact --keep 0` with the file's name puts a summary in place of its turns");
  assert.equal(long.text, "“Compact All” puts a summary in place of its turns");
  assert.deepEqual(long.remedies.map(({ flags }) => flags), [{ keep: 0 }]);
});
