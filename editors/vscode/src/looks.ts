// Draws whose each line is, and the hint on an empty prompt line.

import * as vscode from "vscode";
import type { Conversation } from "./conversation";
import { keyName } from "./messages";
import type { Layout } from "./protocol";
import { isBlank } from "./workbench";

const runKey = keyName("Alt+Enter");
const color = (id: string) => new vscode.ThemeColor(id);

function create(options: vscode.DecorationRenderOptions): vscode.TextEditorDecorationType {
  return vscode.window.createTextEditorDecorationType({ rangeBehavior: vscode.DecorationRangeBehavior.ClosedClosed, ...options });
}

function editorsOf(document: vscode.TextDocument): vscode.TextEditor[] {
  return vscode.window.visibleTextEditors.filter((editor) => editor.document === document);
}

export class Looks implements vscode.Disposable {
  private readonly kinds = new Map([
    ["person", create({ isWholeLine: true, backgroundColor: color("docsync.personBackground"), overviewRulerColor: color("docsync.personRuler"), overviewRulerLane: vscode.OverviewRulerLane.Left })],
    ["agent", create({ isWholeLine: true, backgroundColor: color("docsync.agentBackground") })],
    ["marker", create({ opacity: "0.45" })],
  ]);
  private readonly hint = create({ after: { color: color("editorGhostText.foreground"), fontStyle: "italic" } });
  private readonly coloured = new WeakMap<vscode.TextEditor, Layout>();
  private readonly hinted = new WeakMap<vscode.TextEditor, string>();

  /** Between two calls, VS Code moves the colours along with the text by itself. */
  draw(conversation: Conversation): void {
    const { document, outline: { layout } } = conversation;
    for (const editor of editorsOf(document)) {
      if (layout && this.coloured.get(editor) !== layout) this.colour(editor, layout);
    }
    this.drawHint(conversation);
  }

  /** It is called for each change, so that the hint goes with the first key. */
  drawHint({ document, outline: { layout }, atWork }: Conversation): void {
    if (!layout) return;
    const line = layout.prompt_line;
    const hasHint = layout.draft_empty && line < Math.min(layout.draft.end, document.lineCount) && isBlank(document, line);
    const contentText = atWork ? `Type the next prompt. ${runKey} queues it.` : `Type a prompt here. ${runKey} sends it.`;
    const hint = hasHint ? `${line} ${contentText}` : "";
    for (const editor of editorsOf(document)) {
      if (this.hinted.get(editor) === hint) continue;
      this.hinted.set(editor, hint);
      editor.setDecorations(this.hint, hasHint ? [{ range: document.lineAt(line).range, renderOptions: { after: { contentText } } }] : []);
    }
  }

  dispose(): void {
    for (const type of [this.hint, ...this.kinds.values()]) type.dispose();
  }

  private colour(editor: vscode.TextEditor, layout: Layout): void {
    this.coloured.set(editor, layout);
    for (const [kind, type] of this.kinds) {
      const ranges = layout.spans.filter((span) => span.kind === kind && span.end > span.start);
      editor.setDecorations(type, ranges.map(({ start, end }) => editor.document.validateRange(new vscode.Range(start, 0, end - 1, Number.MAX_SAFE_INTEGER))));
    }
  }
}
