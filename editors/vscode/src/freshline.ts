// The fresh line that the cursor gets when a turn is run from the end of the prompt. A blank line parts it from the prompt.
//
// An extension hears of a key too late to get in before the next one. So the run key's binding in package.json opens
// the line in the window itself, unless the context key offPrompt is set, and only then gives the command. That key
// lags behind the cursor, and is unknown while the daemon starts, so this file corrects the binding's guess.

import * as vscode from "vscode";
import type { Conversation } from "./conversation";
import { moveOffset } from "./layout";
import { editSoon, isBlank } from "./workbench";

/** The last change, if it was two line breaks at the end of a line and no key typed them. */
let lastBreak: { document: vscode.TextDocument; line: number } | undefined;

export function watchForBreaks(): vscode.Disposable[] {
  return [
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges, reason }) => {
      const [change, ...others] = contentChanges;
      if (!change || document !== vscode.window.activeTextEditor?.document) return;
      const isOneInsertion = others.length === 0 && reason === undefined && change.range.isEmpty;
      const isBreak = isOneInsertion && /^(\r?\n){2}$/.test(change.text);
      lastBreak = isBreak && change.range.start.character > 0 ? { document, line: change.range.start.line + 2 } : undefined;
    }),
    vscode.window.onDidChangeTextEditorSelection(({ kind }) => {
      if (kind !== undefined) lastBreak = undefined;
    }),
  ];
}

/** Returns the line that the run key's binding has just opened, if it has. */
export function openedLine({ document, selection }: vscode.TextEditor): number | undefined {
  const opened = lastBreak;
  lastBreak = undefined;
  return opened?.document === document && opened.line === selection.active.line ? opened.line : undefined;
}

/** Takes out the lines that the binding should not have opened, unless the document has changed since. */
export async function takeBack(editor: vscode.TextEditor, line: number, version: number): Promise<void> {
  const { document } = editor;
  const range = () => new vscode.Range(document.lineAt(line - 2).range.end, new vscode.Position(line, 0));
  await editSoon(editor, () => (document.version === version ? [{ range: range(), text: "" }] : []));
}

/** Opens the line for a command that came from a button or the palette, or from a binding that left it out. */
export async function openLine(editor: vscode.TextEditor, { outline, mirror }: Conversation): Promise<void> {
  const { document, selection } = editor;
  const { line } = selection.active;
  if (!selection.isEmpty || isBlank(document, line) || !outline.endsPrompt(line)) return;
  const { end } = document.lineAt(line).range;
  // Patches move the prompt's end meanwhile. Keys that are typed there do not, and so go below the break.
  let offset = document.offsetAt(end);
  const watcher = vscode.workspace.onDidChangeTextDocument((event) => {
    if (event.document === document) offset = event.contentChanges.reduce(moveOffset, offset);
  });
  const atEnd = () => new vscode.Selection(document.positionAt(offset), document.positionAt(offset));
  try {
    if (!selection.active.isEqual(end)) await mirror.betweenPatches(() => (editor.selection = atEnd()));
    await editSoon(editor, () => [{ range: atEnd(), text: "\n\n" }]);
  } finally {
    watcher.dispose();
  }
}
