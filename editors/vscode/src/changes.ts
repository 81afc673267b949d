// Shows what a turn did to the work tree in VS Code's diff view, and takes it back.

import { existsSync, realpathSync } from "node:fs";
import { basename } from "node:path";
import * as vscode from "vscode";
import type { Conversation } from "./conversation";
import { count, inform, plain, shorten, warn } from "./messages";
import type { Pages } from "./pages";
import { type Changes, type FileChange, problemOf } from "./protocol";
import type { Remedy } from "./remedies";
import { isModified } from "./workbench";

/** The turn that each view shows, by its title. */
const views = new Map<string, { uri: vscode.Uri; turn: string }>();

/** Returns the turn whose changes the active tab shows. */
export function shownTurn(): { uri: vscode.Uri; turn: string } | undefined {
  const label = vscode.window.tabGroups.activeTabGroup.activeTab?.label ?? "";
  // VS Code adds the count of files, in a way that depends on its display language.
  return [...views].find(([title]) => label.includes(title))?.[1];
}

function names(changes: FileChange[]): string {
  return shorten(changes.map(({ path }) => path).join(", "), 200);
}

/** VS Code reloads no file that has unsaved text, so its tab would seem untouched. */
function unsavedWarning(changes: FileChange[]): string[] {
  const modified = new Set(vscode.workspace.textDocuments.filter(isModified).map(({ fileName }) => resolved(fileName)));
  const unsaved = changes.filter(({ file }) => modified.has(resolved(file)));
  return unsaved.length > 0 ? [`These have changed on disk, under your unsaved text: ${names(unsaved)}`] : [];
}

function resolved(path: string): string {
  return existsSync(path) ? realpathSync(path) : path;
}

export async function showChanges(conversation: Conversation, pages: Pages): Promise<void> {
  const { turn, changes, warnings } = await conversation.call<Changes>("changes", { contents: true });
  for (const { message } of warnings ?? []) warn(message, conversation.document);
  if (changes.length === 0) {
    inform("the last turn changed no files.");
    return;
  }
  const page = pages.newView();
  const sides = changes.map(({ path, kind, binary, before, after }) => {
    const old = kind === "added" ? undefined : page(path, binary ? "(a file that cannot be shown, before the turn)\n" : (before ?? ""));
    const next = kind === "removed" ? undefined : page(path, binary ? "(a file that cannot be shown, after the turn)\n" : (after ?? ""));
    return [next ?? old, old, next];
  });
  const title = `Changes of ${basename(conversation.document.fileName)}, turn ${turn.slice(0, 8)}`;
  views.set(title, { uri: conversation.document.uri, turn });
  await vscode.commands.executeCommand("vscode.changes", title, sides);
}

/** A change that may be the person's own is taken back only at a second asking. */
export async function undoChanges(conversation: Conversation, flags?: { turn?: string }): Promise<void> {
  const undo = (params: object) => conversation.call<Changes>("undo", params);
  const turn = flags?.turn ?? shownTurn()?.turn;
  const result = await undo({ turn }).catch(async (error: unknown) => {
    const { code, message } = problemOf(error);
    if (code !== "unattributed") throw error;
    const params = await askWhichToUndo(message, await conversation.call<Changes>("changes", { turn }));
    return params && undo(params);
  });
  if (!result) return;
  conversation.noteChanges(0);
  report(result, "took back", conversation, { label: "Redo", command: "redo", flags: { turn: result.turn } });
}

/** The answer names its turn, since the question may stay up until after a later one. */
async function askWhichToUndo(refusal: string, { turn, changes }: Changes): Promise<object | undefined> {
  const paths = changes.filter(({ by, undone }) => by === "agent" && !undone).map(({ file }) => file);
  const answers = new Map<string, object>();
  if (paths.length > 0) answers.set("Undo the Agent's Own", { turn, paths });
  answers.set("Undo All", { turn, all: true });
  const chosen = await vscode.window.showWarningMessage(plain(`docsync: ${refusal}.`), ...answers.keys(), "Leave Them");
  return answers.get(chosen ?? "");
}

export async function redoChanges(conversation: Conversation, flags?: { turn?: string }): Promise<void> {
  report(await conversation.call<Changes>("redo", { turn: flags?.turn ?? shownTurn()?.turn }), "brought back", conversation);
}

/** It is all one notification, since VS Code hides some of several that come at once. */
function report({ changes, warnings }: Changes, did: string, { document }: Conversation, ...remedies: Remedy[]): void {
  if (changes.length === 0) {
    inform(`${did} no change to a file.`);
    return;
  }
  const cautions = [...(warnings ?? []).map(({ message }) => `Note that ${message}`), ...unsavedWarning(changes)];
  const done = `${did} the changes to ${count(changes.length, "file")}: ${names(changes)}`;
  (cautions.length > 0 ? warn : inform)([done, ...cautions].join(". ") + ".", document, ...remedies);
}
