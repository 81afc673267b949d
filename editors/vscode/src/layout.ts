// The daemon's layout of a conversation, moved along with the edits that it has not seen yet.

import { splitLines, type TextChange } from "./lines";
import type { Layout, LineRange } from "./protocol";

/** Returns the layout after a change. Lines inserted at a range's start or end join that range. */
export function moveLayout(layout: Layout, { range: { start, end }, text }: TextChange): Layout {
  const added = splitLines(text);
  const lastChanged = start.line + added.length - 1;
  const by = lastChanged - end.line;
  if (by === 0) return layout;
  const line = (at: number) => (at > end.line ? at + by : Math.min(at, lastChanged));
  const endsAboveItsLine = end.character === 0 && added.at(-1) === "" && (added.length > 1 || start.character === 0);
  const pushed = (at: number) => (at === end.line && endsAboveItsLine ? at + by : line(at));
  const range = <Moved extends LineRange>(old: Moved): Moved => ({ ...old, start: line(old.start), end: pushed(old.end) });
  return {
    ...layout,
    draft: range(layout.draft),
    prompt_line: pushed(layout.prompt_line),
    turns: layout.turns.map((turn) => ({ ...range(turn), answer: line(turn.answer) })),
    spans: layout.spans.map(range),
  };
}

/** Returns where an offset is after a change. Text that is inserted at the offset comes after it. */
export function moveOffset(offset: number, { rangeOffset, rangeLength, text }: { rangeOffset: number; rangeLength: number; text: string }): number {
  return rangeOffset < offset ? Math.max(offset - rangeLength, rangeOffset) + text.length : offset;
}

/** Reports whether a line is in the draft, and has only blank lines below it there. */
export function endsDraft({ draft }: Layout, line: number, isBlank: (line: number) => boolean): boolean {
  if (line < draft.start || line >= draft.end) return false;
  for (let below = line + 1; below < draft.end; below++) {
    if (!isBlank(below)) return false;
  }
  return true;
}

/** Returns the sections that hold the exchange, innermost first, as they would be if no answer had a heading. */
export function sectionsAround({ turns, draft }: Layout, lines: string[]): LineRange[] {
  const levels = lines.map((line) => /^#{1,6}(?=\s)/.exec(line)?.[0].length ?? Infinity);
  const sections: LineRange[] = [];
  for (let start = (turns[0]?.start ?? 0) - 1, inner = Infinity; start >= 0; start--) {
    const level = levels[start] ?? Infinity;
    if (level >= inner) continue;
    inner = level;
    const next = levels.findIndex((other, line) => line >= draft.end && other <= level);
    sections.push({ start, end: next < 0 ? lines.length : next });
  }
  return sections;
}
