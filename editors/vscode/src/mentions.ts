// Pointing at files from a prompt: a link to the selection, and paths after an @.

import * as vscode from "vscode";
import type { Library } from "./library";
import { goToPrompt } from "./navigation";
import { Refusal } from "./protocol";
import { editorOf, editSoon, isModified } from "./workbench";

/** Puts a link to the selected lines, or a quotation of them, on the usual conversation's prompt line. */
export async function askAboutSelection(library: Library): Promise<void> {
  const source = vscode.window.activeTextEditor;
  if (!source) throw new Refusal({ code: "bad_request", message: "nothing is selected", hint: "Select some lines of a file first." });
  const { document, selection } = source;
  const start = selection.start.line;
  const stopsAtLineStart = selection.end.character === 0 && selection.end.line > start;
  const end = stopsAtLineStart ? selection.end.line : selection.end.line + 1;
  const lines = Array.from({ length: end - start }, (_, i) => document.lineAt(start + i).text);
  const file = document.uri.scheme === "file" ? document.fileName : "";
  const params = { file, start, end, lines, unsaved: file === "" || isModified(document), language: document.languageId === "plaintext" ? "" : document.languageId };

  const conversation = await library.target();
  const { text, link } = await conversation.request<{ text: string; link: boolean }>("editor/quote", { path: conversation.document.fileName, ...params });
  const editor = await goToPrompt(conversation, editorOf(conversation.document) ? undefined : vscode.ViewColumn.Beside);
  await editSoon(editor, () => {
    const at = new vscode.Position(editor.selection.active.line, 0); // keys that were typed meanwhile come after it
    return [{ range: new vscode.Range(at, at), text: text + (link ? " " : "\n") }];
  });
  editor.revealRange(editor.selection);
}

export class PathCompletion implements vscode.CompletionItemProvider {
  static readonly triggers = ["@", "/"];

  constructor(private readonly library: Library) {}

  async provideCompletionItems(document: vscode.TextDocument, position: vscode.Position): Promise<vscode.CompletionList | undefined> {
    const conversation = this.library.get(document);
    const prefix = /(?:^|[\s(])@("[^"]*|[^\s"]*)$/.exec(document.lineAt(position).text.slice(0, position.character))?.[1];
    if (!conversation || prefix === undefined) return undefined;
    const { paths } = await conversation.request<{ paths: string[] }>("editor/paths", { path: document.fileName, prefix });
    const range = new vscode.Range(position.translate(0, -prefix.length), position);
    // The daemon has matched and ranked them. The list is incomplete, so that VS Code asks again at each key.
    return new vscode.CompletionList(paths.map((path, rank) => Object.assign(new vscode.CompletionItem(path), {
      range,
      filterText: prefix + path,
      sortText: String(rank).padStart(4, "0"),
      kind: /\/"?$/.test(path) ? vscode.CompletionItemKind.Folder : vscode.CompletionItemKind.File,
    })), true);
  }
}
