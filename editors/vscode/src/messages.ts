// Notifications and labels. What a document or an agent says in one stays text.

import * as vscode from "vscode";
import type { Problem } from "./protocol";
import { type Remedy, withButtons } from "./remedies";

/** VS Code would make a link, which can run a command, of [a](b), and an icon of $(a). */
export function plain(text: string): string {
  return text.replaceAll("](", "]\u200b(").replaceAll("$(", "$\u200b(");
}

/** Returns a text as one line, cut after so many characters. */
export function shorten(text: string, most: number): string {
  const characters = Array.from(text.replace(/\s+/g, " "));
  return characters.slice(0, most).join("") + (characters.length > most ? "…" : "");
}

/** Returns the text of a status bar item. */
export function label(icon: string, text: string): string {
  return `$(${icon}) ${plain(text)}`;
}

/**
 * Sets what a click on a status bar item does. Each assignment registers the command anew, and makes a click that is on its
 * way fail, so the same command is not assigned twice.
 */
export function onClick(item: vscode.StatusBarItem, command: string, argument: vscode.Uri | string | undefined): void {
  const old = item.command;
  const same = typeof old === "object" && old.command === command && String(old.arguments?.[0]) === String(argument);
  if (!same) item.command = { title: "", command, arguments: [argument] };
}

/** Names a key of package.json's that is pressed with Ctrl, or with Cmd on a Mac. */
export function keyName(rest: string): string {
  return `${process.platform === "darwin" ? "Cmd" : "Ctrl"}+${rest}`;
}

export function count(n: number, noun: string): string {
  return `${n} ${noun}${n === 1 ? "" : "s"}`;
}

/** The document that a message is about. */
type Subject = Pick<vscode.TextDocument, "uri">;

/** The remedies that a problem has, whatever its hint says. */
const remediesByCode = new Map<string, Remedy[]>([
  ["no_conversation", [{ label: "New Conversation", command: "new" }, { label: "Open a Conversation", command: "list" }]],
  ["no_agent", [{ label: "Choose an Agent", command: "runWith" }]],
  ["agent_failed", [{ label: "Run Again", command: "run" }]],
  ["agent_timeout", [{ label: "Run Again", command: "run" }]],
  ["empty_response", [{ label: "Run Again", command: "run" }]],
]);

function sentence(text: string): string {
  return /[.!?]$/.test(text) ? text : `${text}.`;
}

/** Spells out a command for which there is no button. */
function forShell(text: string, key?: string, subject?: Subject): string {
  const keyed = key ? text.replace("--outcome KEY", () => `--outcome ${shellWord(key)}`) : text;
  return subject ? keyed.replaceAll(" FILE", () => ` ${shellWord(vscode.workspace.asRelativePath(subject.uri, false))}`) : keyed;
}

function shellWord(word: string): string {
  const safe = word.replace(/^-/, "./-");
  return /^[\w./-]+$/.test(safe) ? safe : `'${safe.replaceAll("'", "'\\''")}'`;
}

/** VS Code cuts a notification off after one line, of about this many characters, unless it has a button. */
const lineLength = 50;

function notify(show: typeof vscode.window.showErrorMessage, text: string, buttons: Map<string, () => unknown>): void {
  const message = plain(`docsync: ${text}`.trim());
  const labels = buttons.size === 0 && message.length > lineLength ? ["OK"] : [...buttons.keys()];
  void show(message, ...labels).then((chosen) => buttons.get(chosen ?? "")?.());
}

function buttonsFor(remedies: Remedy[], subject?: Subject): Map<string, () => unknown> {
  return new Map(remedies.map(({ label, command, flags }) => [label, () => vscode.commands.executeCommand(`docsync.${command}`, subject?.uri, { flags })]));
}

/** A message about a document gets buttons for the commands that it names. */
export function inform(message: string, subject?: Subject, ...more: Remedy[]): void {
  const { text, remedies } = subject ? withButtons(message) : { text: message, remedies: [] };
  notify(vscode.window.showInformationMessage, forShell(text, undefined, subject), buttonsFor([...remedies, ...more], subject));
}

export function warn(message: string, subject: Subject, ...remedies: Remedy[]): void {
  notify(vscode.window.showWarningMessage, sentence(message), buttonsFor(remedies, subject));
}

export function showProblem({ code, message, hint, key, line }: Problem, subject?: Subject): void {
  const { text, remedies } = withButtons(hint, key);
  const buttons = buttonsFor(remedies.length > 0 ? remedies : (remediesByCode.get(code) ?? []), subject);
  if (code.endsWith("_program")) buttons.set("Open Settings", () => vscode.commands.executeCommand("workbench.action.openSettings", "docsync.path"));
  if (subject && line) {
    buttons.set("Go to Line", () => vscode.window.showTextDocument(subject.uri, { selection: new vscode.Range(line - 1, 0, line - 1, 0) }));
  }
  const show = code === "held" ? vscode.window.showWarningMessage : vscode.window.showErrorMessage;
  notify(show, `${sentence(message)} ${forShell(text, key, subject)}`, buttons);
}
