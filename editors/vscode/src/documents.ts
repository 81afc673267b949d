// The commands that lead to another conversation: a new one, a fork, or one from the list.

import { basename, dirname, resolve } from "node:path";
import * as vscode from "vscode";
import type { Conversation } from "./conversation";
import { isMarkdown } from "./library";
import { label, plain } from "./messages";
import { docsync } from "./program";
import { type Endpoint, type Listed, problemOf, Refusal } from "./protocol";
import { Socket } from "./socket";
import { tabsOf } from "./workbench";

function currentFolder(): string {
  const active = vscode.window.activeTextEditor?.document.uri;
  const beside = active?.scheme === "file" ? active : undefined;
  const folder = beside
    ? (vscode.workspace.getWorkspaceFolder(beside)?.uri.fsPath ?? dirname(beside.fsPath))
    : vscode.workspace.workspaceFolders?.[0]?.uri.fsPath;
  if (!folder) throw new Refusal({ code: "bad_path", message: "no folder is open", hint: "Open one first." });
  return folder;
}

/** The cursor is on the prompt line from the moment that the document shows. */
async function openAtPrompt(file: string): Promise<void> {
  const [{ prompt_line }, document] = await Promise.all([docsync<{ prompt_line: number }>("read", file), vscode.workspace.openTextDocument(file)]);
  const { end } = document.lineAt(Math.max(0, Math.min(prompt_line, document.lineCount) - 1)).range;
  await vscode.window.showTextDocument(document, { selection: new vscode.Range(end, end), preview: false });
}

/** Asks for a name, has the document made and opens it. The box stays until then, so that no key lands in another file. */
function askAndMake(title: string, folder: string, suggestion: string, make: (file: string) => Promise<unknown>): Promise<void> {
  const box = Object.assign(vscode.window.createInputBox(), { title, prompt: plain(`A file in ${folder}`), placeholder: suggestion });
  box.onDidChangeValue(() => (box.validationMessage = undefined));
  box.onDidAccept(async () => {
    const name = box.value.trim();
    if (!name || box.busy) return;
    box.busy = true;
    try {
      const file = resolve(folder, isMarkdown(name) ? name : `${name}.md`);
      await make(file);
      await openAtPrompt(file);
      box.hide();
    } catch (error) {
      const { code, message, hint } = problemOf(error);
      box.validationMessage = plain(`${message}. ${code === "already_exists" ? "Choose another name." : hint}`);
      box.busy = false;
      box.show();
    }
  });
  box.show();
  return new Promise((done) => box.onDidHide(() => {
    if (!box.busy) box.dispose();
    done();
  }));
}

export function newConversation(): Promise<void> {
  return askAndMake("docsync: New Conversation", currentFolder(), "plan.md", (file) => docsync("new", file));
}

export function fork(conversation: Conversation): Promise<void> {
  const { fileName } = conversation.document;
  const suggestion = basename(fileName).replace(/\.\w+$/, "-2$&");
  return askAndMake("docsync: Fork the Conversation", dirname(fileName), suggestion, (file) => conversation.call("fork", { new: file }));
}

const attentions = new Map([
  ["approval", { icon: "question", words: "waits for your approval" }],
  ["failed", { icon: "error", words: "the last turn failed" }],
  ["held", { icon: "warning", words: "cannot go on" }],
  ["answering", { icon: "sync", words: "being answered" }],
  ["unanswered", { icon: "edit", words: "has an unsent prompt" }],
]);

async function listed(folder: string): Promise<(vscode.QuickPickItem & { file: string })[]> {
  const endpoint = await docsync<Endpoint>("endpoint", folder);
  const socket = await Socket.connect(endpoint, { receive: () => Promise.resolve(), refused: () => undefined, closed: () => undefined });
  const { conversations } = await socket.call<{ conversations: Listed[] }>("list", {}).finally(() => socket.close());
  return conversations.map(({ path, file, title, updated, attention }) => {
    const look = attentions.get(attention);
    const when = new Date(updated).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
    return { file, label: label(look?.icon ?? "comment-discussion", title || path), description: plain([path, look?.words ?? when].join(" · ")) };
  });
}

/** Offers the work tree's conversations, those that need the person first. */
export async function pickConversation(): Promise<void> {
  const items = await listed(currentFolder());
  if (items.length === 0) throw new Refusal({ code: "no_conversation", message: "there are no conversations here yet", hint: "" });
  const chosen = await vscode.window.showQuickPick(items, { title: "docsync: Open a Conversation", matchOnDescription: true });
  if (!chosen) return;
  const uri = vscode.Uri.file(chosen.file);
  if (tabsOf(uri).length > 0) await vscode.window.showTextDocument(uri);
  else await openAtPrompt(chosen.file).catch(() => vscode.window.showTextDocument(uri)); // one with broken markers has no prompt line
}
