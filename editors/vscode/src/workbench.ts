// What the window knows of a document, and how to have it edited and saved.

import { readFile, stat, utimes } from "node:fs/promises";
import * as vscode from "vscode";
import { splitLines, type TextChange } from "./lines";

/** Resolves when every event that the window had sent by now has arrived. */
export async function roundTrip(): Promise<void> {
  await vscode.commands.executeCommand("noop");
}

/** Resolves when the condition holds after an event, or after ms. */
export function until(event: vscode.Event<unknown>, condition: () => boolean, ms: number): Promise<void> {
  return new Promise((resolve) => {
    const done = () => {
      clearTimeout(timer);
      listener.dispose();
      resolve();
    };
    const timer = setTimeout(done, ms);
    const listener = event(() => {
      if (condition()) done();
    });
    if (condition()) done();
  });
}

export function editorOf(document: vscode.TextDocument): vscode.TextEditor | undefined {
  return [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors].find((editor) => editor?.document === document);
}

/** Gives a document the focus, where it is in view already or else in a column. */
export async function reveal(document: vscode.TextDocument, column?: vscode.ViewColumn): Promise<vscode.TextEditor> {
  const active = vscode.window.activeTextEditor;
  if (active?.document === document) return active;
  return vscode.window.showTextDocument(document, { viewColumn: column ?? editorOf(document)?.viewColumn, preview: false });
}

export function isBlank(document: vscode.TextDocument, line: number): boolean {
  return line >= document.lineCount || document.lineAt(line).isEmptyOrWhitespace;
}

function shows(tab: vscode.Tab | undefined, uri: vscode.Uri): boolean {
  return tab?.input instanceof vscode.TabInputText && tab.input.uri.toString() === uri.toString();
}

export function tabsOf(uri: vscode.Uri): vscode.Tab[] {
  return vscode.window.tabGroups.all.flatMap((group) => group.tabs).filter((tab) => shows(tab, uri));
}

/** isDirty alone is false after a save during which a key was typed. The tab knows better. */
export function isModified(document: vscode.TextDocument): boolean {
  return document.isDirty || tabsOf(document.uri).some((tab) => tab.isDirty);
}

/**
 * Edits the document if the window still has the version that is known here. workspace.applyEdit checks that too
 * early, and garbles the text under typing.
 */
export async function edit(editor: vscode.TextEditor, changes: TextChange[], newUndoStep: boolean): Promise<boolean> {
  const build = (builder: vscode.TextEditorEdit) => {
    for (const { range: { start, end }, text } of changes) {
      const range = new vscode.Range(start.line, start.character, end.line, end.character);
      // Only insert pushes a selection along, where replace would stretch it over the new text.
      if (range.isEmpty) builder.insert(range.start, text);
      else builder.replace(range, text);
    }
  };
  try {
    return await editor.edit(build, { undoStopBefore: newUndoStep, undoStopAfter: false });
  } catch {
    return false; // the tab was hidden meanwhile
  }
}

/** Makes an edit on the person's behalf. It is planned anew each time that a key or a patch gets in first. */
export async function editSoon(editor: vscode.TextEditor, plan: () => TextChange[]): Promise<void> {
  for (;;) {
    const [changes, { version }] = [plan(), editor.document];
    if (changes.length === 0 || (await edit(editor, changes, true))) return;
    if (editor.document.version === version) return; // it is read-only, or hidden
  }
}

/** Returns the lines of the document's file, unless it cannot be read. */
export async function fileLines(document: vscode.TextDocument): Promise<string[] | undefined> {
  const bytes = await readFile(document.fileName).catch(() => undefined);
  const encoding = { utf8: "utf-8", utf8bom: "utf-8", utf16le: "utf-16le", utf16be: "utf-16be" }[document.encoding];
  return bytes && encoding ? splitLines(new TextDecoder(encoding).decode(bytes)) : undefined;
}

/** Reports whether the document is unmodified and yet not what its file holds. */
async function isBehind(document: vscode.TextDocument): Promise<boolean> {
  if (isModified(document)) return false;
  const lines = await fileLines(document);
  return lines !== undefined && !isModified(document) && lines.join("\n") !== splitLines(document.getText()).join("\n");
}

/**
 * Gives VS Code time to reload an unmodified document, and reports whether it has caught up. Its own reload yields
 * to a keystroke. The revert command would drop that keystroke, or the changes of another tab.
 */
export async function catchUp(document: vscode.TextDocument): Promise<boolean> {
  const deadline = Date.now() + 2000;
  for (let version = document.version; await isBehind(document); version = document.version) {
    if (Date.now() >= deadline) return false;
    await until(vscode.workspace.onDidChangeTextDocument, () => document.version !== version, deadline - Date.now());
  }
  return true;
}

function formatsOnSave(document: vscode.TextDocument): boolean {
  const settings = vscode.workspace.getConfiguration(undefined, document);
  const actions = Object.values(settings.get<object | null>("editor.codeActionsOnSave") ?? {});
  return (
    actions.some((when) => when !== false && when !== "never") ||
    ["editor.formatOnSave", "files.trimTrailingWhitespace", "files.insertFinalNewline", "files.trimFinalNewlines"].some((name) => settings.get(name))
  );
}

/** Returns a way to save without formatters, if there is one now. VS Code has one only for the active tab. */
export function plainSave(document: vscode.TextDocument): (() => Thenable<unknown>) | undefined {
  if (shows(vscode.window.tabGroups.activeTabGroup.activeTab, document.uri)) {
    // RACE: a tab that becomes active while this command is on its way is saved instead, as it stands.
    return () => vscode.commands.executeCommand("workbench.action.files.saveWithoutFormatting");
  }
  return formatsOnSave(document) ? undefined : () => document.save();
}

/**
 * Saves over a file whose change the document already holds. VS Code refuses to save over a file that is newer than
 * the one it read, and no call overrides that, so the file is made older first.
 *
 * RACE: a write by another program after the daemon last read the file is overwritten.
 */
export async function overwrite(document: vscode.TextDocument, save: () => Thenable<unknown>): Promise<void> {
  const path = document.fileName;
  const longAgo = new Date(Date.UTC(2000, 0));
  const before = await stat(path).catch(() => undefined);
  if (before) await utimes(path, before.atime, longAgo).catch(() => undefined); // then VS Code asks the person
  try {
    await save();
  } finally {
    if (before && (await stat(path)).mtimeMs === longAgo.getTime()) await utimes(path, before.atime, before.mtime);
  }
}
