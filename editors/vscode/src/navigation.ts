// Folds turns, and moves the cursor between them and to the prompt line.

import * as vscode from "vscode";
import { setContext } from "./context";
import type { Conversation } from "./conversation";
import { sectionsAround } from "./layout";
import type { Library } from "./library";
import { splitLines } from "./lines";
import type { Layout } from "./protocol";
import { editSoon, reveal } from "./workbench";

export class Folds implements vscode.FoldingRangeProvider {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeFoldingRanges = this.changed.event;
  private readonly provided = new WeakMap<vscode.TextDocument, string>();

  constructor(private readonly library: Library) {}

  /** VS Code drops a turn that crosses the end of one of its own folds, so those that an answer's heading could end are replaced. */
  provideFoldingRanges(document: vscode.TextDocument): vscode.FoldingRange[] | undefined {
    const layout = this.library.get(document)?.outline.layout;
    if (!layout) return undefined;
    return [
      ...sectionsAround(layout, splitLines(document.getText())).map(({ start, end }) => new vscode.FoldingRange(start, end - 1)),
      ...layout.turns.map(({ start, end }) => new vscode.FoldingRange(start, end - 1, vscode.FoldingRangeKind.Region)),
    ];
  }

  /** VS Code asks after each edit by itself, and drops all its folding work when told. So it is told only of a new or lost turn. */
  update({ document, outline: { layout } }: Conversation): void {
    const turns = layout?.turns.map(({ title }) => title).join("\n") ?? "";
    if (turns === (this.provided.get(document) ?? "")) return;
    this.provided.set(document, turns);
    this.changed.fire();
  }
}

async function layoutOf(conversation: Conversation): Promise<Layout> {
  await conversation.settle();
  const layout = await conversation.outline.refresh();
  if (!layout) throw new Error("the document is not attached yet");
  return layout;
}

function moveTo(editor: vscode.TextEditor, line: number, how: vscode.TextEditorRevealType): void {
  const { end } = editor.document.lineAt(Math.min(line, editor.document.lineCount - 1)).range;
  editor.selection = new vscode.Selection(end, end);
  editor.revealRange(editor.selection, how);
}

/** Shows a conversation with the cursor on a blank line of its draft, which is made if there is none. */
export async function goToPrompt(conversation: Conversation, column?: vscode.ViewColumn): Promise<vscode.TextEditor> {
  const editor = await reveal(conversation.document, column);
  const layout = await layoutOf(conversation);
  const current = () => conversation.outline.layout ?? layout;
  const needsLine = layout.prompt_line >= layout.draft.end;
  if (needsLine) {
    await editSoon(editor, () => {
      const at = editor.document.validatePosition(new vscode.Position(current().draft.end, 0));
      return [{ range: new vscode.Range(at, at), text: "\n" }];
    });
  }
  setContext("offPrompt", false);
  await conversation.mirror.betweenPatches(() => {
    moveTo(editor, needsLine ? current().draft.end - 1 : current().prompt_line, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
  });
  return editor;
}

/** Goes to the start of the next or the previous turn. The prompt line comes after the last. */
export async function goToTurn(conversation: Conversation, direction: "next" | "previous"): Promise<void> {
  const editor = await reveal(conversation.document);
  const layout = conversation.outline.layout ?? (await layoutOf(conversation));
  await conversation.mirror.betweenPatches(() => moveByTurn(editor, conversation.outline.layout ?? layout, direction));
}

function moveByTurn(editor: vscode.TextEditor, { turns, prompt_line, draft }: Layout, direction: "next" | "previous"): void {
  const { line } = editor.selection.active;
  const turn = direction === "next" ? turns.find(({ start }) => start > line) : turns.findLast(({ start }) => start < line);
  if (turn) moveTo(editor, turn.start, vscode.TextEditorRevealType.AtTop);
  else if (direction === "next") moveTo(editor, Math.max(draft.start, Math.min(prompt_line, draft.end - 1)), vscode.TextEditorRevealType.InCenterIfOutsideViewport);
}
