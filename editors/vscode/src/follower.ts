// Keeps the end of a streaming answer in view.

import * as vscode from "vscode";
import type { Outline } from "./outline";
import { editorOf } from "./workbench";

/** VS Code does not scroll for an extension's edit, so an answer would push the prompt line off the screen. */
export class Follower {
  private scrolledAway = true;
  /** The person has put the cursor above the draft, where the text must not move under it. */
  private worksAbove = false;
  private top = 0;

  constructor(private readonly document: vscode.TextDocument, private readonly outline: Outline) {}

  /** For a turn that the person starts. One that is started far from the prompt line leaves the view alone. */
  begin(fromPrompt: boolean): void {
    this.worksAbove = false;
    if (fromPrompt) this.scrolledAway = false;
  }

  /** A prompt line that has dropped below a view that did not move was pushed there, and is still followed. */
  viewChanged(): void {
    const [ranges, line] = [editorOf(this.document)?.visibleRanges ?? [], this.promptLine()];
    const [top, bottom] = [ranges[0]?.start.line, ranges.at(-1)?.end.line];
    if (top === undefined || bottom === undefined) return;
    const wentUp = top < this.top;
    this.top = top;
    if (line === undefined) return;
    if (line >= top && line <= bottom) this.scrolledAway = false;
    else if (line < top || wentUp) this.scrolledAway = true;
  }

  cursorMoved({ kind, textEditor }: vscode.TextEditorSelectionChangeEvent): void {
    const { layout } = this.outline;
    if (layout && kind !== undefined) this.worksAbove = textEditor.selection.active.line < layout.draft.start;
  }

  patched(): void {
    const [editor, line] = [editorOf(this.document), this.promptLine()];
    const follows = !this.scrolledAway && !this.worksAbove;
    if (!editor || line === undefined || !follows) return;
    editor.revealRange(new vscode.Range(line, 0, line + 1, 0));
  }

  private promptLine(): number | undefined {
    const { layout } = this.outline;
    return layout && Math.max(0, layout.draft.end - 1);
  }
}
