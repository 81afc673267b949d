// Arithmetic on a text that is held as lines. Each function costs the size of the change.

import type { Edit, LineChange } from "./protocol";

export interface Point {
  line: number;
  character: number;
}

/** A change as VS Code takes and reports it. */
export interface TextChange {
  range: { start: Point; end: Point };
  text: string;
}

export function splitLines(text: string): string[] {
  return text.split(/\r\n|\r|\n/);
}

export function applyChange(lines: string[], change: LineChange): void {
  const most = 10_000; // a long paste has more lines than a call can have arguments
  lines.splice(change.start, change.end - change.start, ...change.lines.slice(0, most));
  for (let done = most; done < change.lines.length; done += most) {
    lines.splice(change.start + done, 0, ...change.lines.slice(done, done + most));
  }
}

/** Leaves out the lines at either end that the change keeps. */
export function narrow(lines: readonly string[], change: LineChange): LineChange {
  let { start, end } = change;
  let [first, last] = [0, change.lines.length];
  for (; start < end && first < last && lines[start] === change.lines[first]; start++) first++;
  for (; start < end && first < last && lines[end - 1] === change.lines[last - 1]; end--) last--;
  return { start, end, lines: change.lines.slice(first, last) };
}

export function fromTextChange(lines: readonly string[], { range: { start, end }, text }: TextChange): LineChange {
  const before = (lines[start.line] ?? "").slice(0, start.character);
  const after = (lines[end.line] ?? "").slice(end.character);
  return narrow(lines, { start: start.line, end: end.line + 1, lines: splitLines(before + text + after) });
}

/** Returns a patch's edits last first, so that each holds both for lines and after the one before it. */
export function fromEdits(lines: readonly string[], edits: readonly Edit[]): LineChange[] {
  const joined: Edit[] = [];
  for (let edit of edits) {
    const previous = joined.at(-1);
    const reached = previous ? previous.line + previous.delete : 0;
    if (!(edit.line >= reached && edit.delete >= 0 && edit.line + edit.delete <= lines.length)) {
      throw new RangeError("an edit lies outside the text or before the previous one");
    }
    if (edit.line === lines.length && edit.line > reached) {
      edit = { line: edit.line - 1, delete: 1, text: (lines.at(-1) ?? "") + edit.text };
    }
    if (previous && edit.line === reached) {
      previous.delete += edit.delete;
      previous.text += edit.text;
    } else {
      joined.push({ ...edit });
    }
  }
  return joined.reverse().map((edit) => {
    const end = edit.line + edit.delete;
    const added = splitLines(edit.text);
    if (end === lines.length) return narrow(lines, { start: edit.line, end, lines: added });
    const rest = added.pop();
    if (!rest) return narrow(lines, { start: edit.line, end, lines: added });
    return narrow(lines, { start: edit.line, end: end + 1, lines: [...added, rest + (lines[end] ?? "")] });
  });
}

function moved(change: LineChange, past: LineChange): LineChange {
  const by = past.lines.length - (past.end - past.start);
  return { start: change.start + by, end: change.end + by, lines: change.lines };
}

/**
 * Takes a patch and some typing that both start from one text, and returns each as it applies after the other.
 * Either order then gives the same text. Returns nothing if they touch the same line.
 * Where both insert at one place, the patch goes above.
 */
export function commute(patch: readonly LineChange[], typing: readonly LineChange[]) {
  const result = { patch: [...patch], typing: [] as LineChange[] };
  for (let typed of typing) {
    for (const [i, change] of result.patch.entries()) {
      // Two removals that meet could leave no line at all, which no editor can hold.
      const gap = [change, typed].every((c) => c.lines.length < c.end - c.start) ? 1 : 0;
      if (change.end + gap <= typed.start) typed = moved(typed, change);
      else if (typed.end + gap <= change.start) result.patch[i] = moved(change, typed);
      else return undefined;
    }
    result.typing.push(typed);
  }
  return result;
}

function between(startLine: number, from: number, endLine: number, to: number, text: string): TextChange {
  return { range: { start: { line: startLine, character: from }, end: { line: endLine, character: to } }, text };
}

function withinLine(line: number, old: string, next: string): TextChange {
  const splitsPair = (at: number) => /[\udc00-\udfff]/.test(old.charAt(at));
  const shorter = Math.min(old.length, next.length);
  let [head, tail] = [0, 0];
  while (tail < shorter && old.at(-1 - tail) === next.at(-1 - tail)) tail++;
  if (splitsPair(old.length - tail)) tail--;
  while (head < shorter - tail && old[head] === next[head]) head++;
  if (head > 0 && splitsPair(head)) head--;
  return between(line, head, line, old.length - tail, next.slice(head, next.length - tail));
}

/**
 * Returns the smallest edits that make a change, in ascending order. VS Code keeps a cursor with its text only
 * if that text is not replaced, so a line that gains a mark, or stands last in the change, is edited in place.
 */
export function toTextChanges(lines: readonly string[], change: LineChange): TextChange[] {
  const old = lines.slice(change.start, change.end);
  const next = change.lines;
  const paired = Math.min(old.length, next.length);
  let top = 0;
  while (top < paired && old[top] && next[top]?.endsWith(old[top] ?? "")) top++;

  const at = change.start + top;
  const added = next.slice(top, top + next.length - paired);
  const removed = old.length - paired;
  const surplus: TextChange[] = [];
  if (at + removed < lines.length) {
    surplus.push(between(at, 0, at + removed, 0, added.map((line) => line + "\n").join("")));
  } else if (at > 0) {
    // The last line has no line end, so the one before it is taken or given instead.
    const [from, to] = [lines[at - 1]?.length ?? 0, lines.at(-1)?.length ?? 0];
    surplus.push(between(at - 1, from, lines.length - 1, to, added.map((line) => "\n" + line).join("")));
  }
  const inPlace = (i: number, j: number) => withinLine(change.start + i, old[i] ?? "", next[j] ?? "");
  return [
    ...Array.from({ length: top }, (_, i) => inPlace(i, i)),
    ...surplus,
    ...Array.from({ length: paired - top }, (_, i) => inPlace(top + removed + i, top + added.length + i)),
  ].filter(({ range: { start, end }, text }) => text !== "" || start.line !== end.line || start.character !== end.character);
}
