// The status bar item.

import { basename } from "node:path";
import * as vscode from "vscode";
import type { Conversation } from "./conversation";
import { label, onClick, shorten } from "./messages";
import { WorkItems } from "./work";

interface Look {
  icon: string;
  text: string;
  tooltip?: string;
  command?: string;
  warns?: boolean;
}

function lookOf({ status, permission, problem, attached, second, atWork }: Conversation, active: boolean): Look {
  const { state, waiting, failure, agent, activity } = status;
  const trouble = (icon: string, text: string) => ({ icon, text, tooltip: `${text}\nClick for what to do.`, command: "explain", warns: true });
  if (problem) return trouble("error", problem.message);
  if (permission) return { icon: "question", text: `waiting for your approval: ${permission.title}`, command: "approve", warns: true };
  if (active && !attached) return { icon: "plug", text: "connecting", tooltip: "docsync attaches once the daemon answers and this tab has the file's latest text." };
  if (waiting) return trouble("warning", waiting.message);
  if (second) return { icon: "eye", text: "second editor", tooltip: "Answers go to the editor that opened this file first." };
  if (!atWork && failure) return trouble("error", `the last turn failed: ${failure.message}`);
  if (!atWork) return { icon: "comment-discussion", text: "ready" };
  if (agent) return { icon: "sync~spin", text: activity ? `${agent}: ${activity}` : `${agent} is answering` };
  if (state === "idle") return { icon: "sync~spin", text: "working" };
  if (state === "open") return { icon: "watch", text: "waiting for an answer" };
  if (!active && attached) return { icon: "watch", text: "show it to finish the turn" };
  return state === "written" ? { icon: "git-commit", text: "not committed yet" } : { icon: "sync~spin", text: "writing the answer" };
}

export class StatusBar implements vscode.Disposable {
  private readonly item = Object.assign(vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Left), { name: "docsync" });
  private readonly workItems = new WorkItems();

  /** Shows the active conversation, or else one that has a turn under way. */
  show(conversations: Conversation[]): void {
    const { item } = this;
    const active = conversations.find(({ document }) => document === vscode.window.activeTextEditor?.document);
    const shown = active ?? conversations.find(({ permission }) => permission) ?? conversations.find(({ atWork }) => atWork);
    this.workItems.show(shown);
    if (!shown) {
      item.hide();
      return;
    }
    const { icon, text, tooltip, command, warns } = lookOf(shown, shown === active);
    const name = active ? "docsync" : basename(shown.document.fileName);
    const queued = shown.status.queued ? `, ${shown.status.queued} queued${shown.status.queue_paused ? " (paused)" : ""}` : "";
    item.text = label(icon, `${name}: ${shorten(text, 60 - queued.length)}${queued}`);
    item.tooltip = tooltip ?? text;
    item.backgroundColor = warns ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
    if (command) onClick(item, `docsync.${command}`, shown.document.uri);
    else if (active) onClick(item, "workbench.action.quickOpen", ">docsync: ");
    else onClick(item, "vscode.open", shown.document.uri);
    item.show();
  }

  dispose(): void {
    this.item.dispose();
    this.workItems.dispose();
  }
}
