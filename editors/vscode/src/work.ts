// The status bar items for an agent's plan, usage and notice, and for the files that it changed.

import * as vscode from "vscode";
import type { Conversation } from "./conversation";
import { count, label, onClick, shorten } from "./messages";
import type { Work } from "./protocol";

const boxes = new Map([["completed", "[x]"], ["in_progress", "[>]"]]);

function planLines({ plan = [] }: Work): string[] {
  return plan.map(({ text, status }) => `${boxes.get(status) ?? "[ ]"} ${text}`);
}

/**
 * Each is an item of its own, since VS Code cuts a long item short, and lets the person hide any of them.
 * The tooltips are strings, which VS Code does not take for Markdown.
 */
export class WorkItems implements vscode.Disposable {
  private readonly progress = vscode.window.createStatusBarItem("work", vscode.StatusBarAlignment.Left, -1);
  private readonly notice = vscode.window.createStatusBarItem("notice", vscode.StatusBarAlignment.Left, -2);
  private readonly changes = vscode.window.createStatusBarItem("changes", vscode.StatusBarAlignment.Left, -3);

  constructor() {
    this.progress.name = "docsync: Plan and Usage";
    this.notice.name = "docsync: Agent's Notice";
    this.changes.name = "docsync: Changed Files";
    this.changes.tooltip = "Show the turn's changes";
  }

  show(conversation?: Conversation): void {
    const current = conversation?.attached ? conversation.status : undefined; // a lost daemon's last status is stale
    const work = current?.work ?? {};
    const plan = planLines(work);
    const summary = work.summary ?? (plan.length > 0 ? "plan done" : "");
    const uri = conversation?.document.uri;

    this.progress.text = label(plan.length > 0 ? "checklist" : "dashboard", shorten(summary, 80));
    this.progress.tooltip = [summary, ...plan].join("\n");
    onClick(this.progress, "docsync.show", uri);
    if (summary) this.progress.show();
    else this.progress.hide();

    this.notice.text = label("warning", shorten(work.notice ?? "", 40));
    this.notice.tooltip = work.notice;
    onClick(this.notice, "docsync.show", uri);
    if (work.notice) this.notice.show();
    else this.notice.hide();

    const files = conversation?.filesChanged ?? 0;
    this.changes.text = label("diff-multiple", `${count(files, "file")} changed`);
    onClick(this.changes, "docsync.changes", uri);
    if (files > 0) this.changes.show();
    else this.changes.hide();
  }

  dispose(): void {
    this.progress.dispose();
    this.notice.dispose();
    this.changes.dispose();
  }
}
