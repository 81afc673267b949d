// What the extension remembers of a workspace from one window to the next.

import type * as vscode from "vscode";

let state: vscode.Memento | undefined;

export function useMemory(memento: vscode.Memento): void {
  state = memento;
}

export function lastUsed(): string | undefined {
  return state?.get("lastUsed");
}

export function noteUsed(path: string): void {
  if (path !== lastUsed()) void state?.update("lastUsed", path);
}

/** Returns true once for each subject. */
export function isFirstTime(subject: string): boolean {
  const key = `told ${subject}`;
  if (state?.get(key)) return false;
  void state?.update(key, true);
  return true;
}
