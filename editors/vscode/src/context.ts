// The context keys that package.json's keys and menus go by.

import * as vscode from "vscode";

type Key =
  | "conversation" // the active editor has one
  | "answering" // an agent is at work in that one
  | "atWork" // an agent is at work in any
  | "asking" // a request waits
  | "offPrompt" // the cursor is known not to be at the end of a prompt
  | "changes"; // the active tab shows a turn's changes

const values = new Map<Key, boolean>();

export function setContext(key: Key, value: boolean): void {
  if (values.get(key) === value) return;
  values.set(key, value);
  void vscode.commands.executeCommand("setContext", `docsync.${key}`, value);
}
