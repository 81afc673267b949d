// Announces each request of an agent's for as long as it waits, and passes the person's answer on.

import { basename } from "node:path";
import * as vscode from "vscode";
import type { Conversation } from "./conversation";
import { inform, keyName, plain, shorten, showProblem } from "./messages";
import { type Permission, problemOf } from "./protocol";
import { type Answer, Review } from "./review";

interface Waiting {
  conversation: Conversation;
  permission: Permission;
  /** Its notice, unless it is under review. */
  notice?: vscode.Disposable;
  review?: Review;
}

export class Requests {
  private readonly waiting = new Map<string, Waiting>();

  get any(): boolean {
    return this.waiting.size > 0;
  }

  /** Takes note of what a conversation waits for now. */
  update(conversation: Conversation): void {
    const { permission } = conversation;
    for (const [id, request] of this.waiting) {
      if (request.conversation !== conversation || id === permission?.id) continue;
      this.waiting.delete(id);
      request.notice?.dispose();
      void request.review?.close();
    }
    if (!permission || this.waiting.has(permission.id)) return;
    const request = { conversation, permission };
    this.waiting.set(permission.id, request);
    announce(request);
  }

  /** Shows the request with an id, else that of the active conversation, else the oldest. */
  review(id?: string): void {
    const all = [...this.waiting.values()];
    const own = all.find(({ conversation }) => conversation.document === vscode.window.activeTextEditor?.document);
    const request = id === undefined ? (own ?? all[0]) : this.waiting.get(id);
    if (!request) {
      inform("no request is waiting.");
      return;
    }
    if (request.review) {
      request.review.reveal();
      return;
    }
    request.notice?.dispose();
    request.review = new Review(asker(request), request.permission, (answer) => void send(request, answer), () => {
      request.review = undefined;
      if (this.waiting.has(request.permission.id)) announce(request);
    });
  }
}

function asker({ conversation: { status, document } }: Waiting): string {
  return `${status.agent ?? "The agent"} in ${basename(document.fileName)}`;
}

/**
 * Only a notification of progress can be taken down again, and it has no buttons, so Review is a link. It takes no
 * focus and grants nothing, so a key meant for the document cannot answer.
 */
function announce(request: Waiting): void {
  const { id, title } = request.permission;
  const link = `[Review (${keyName("K")} A)](command:docsync.approve?${encodeURIComponent(JSON.stringify([id]))})`;
  const text = plain(`${basename(request.conversation.document.fileName)} asks: ${shorten(title, 200)}`);
  const over = new Promise<void>((resolve) => (request.notice = new vscode.Disposable(resolve)));
  void vscode.window.withProgress({ location: vscode.ProgressLocation.Notification, title: `${link} · ${text}` }, () => over);
}

async function send({ conversation, permission }: Waiting, answer: Answer): Promise<void> {
  try {
    await conversation.call("approve", { request: permission.id, ...answer });
  } catch (error) {
    const problem = problemOf(error);
    if (problem.code !== "no_request") showProblem(problem, conversation.document); // else it was answered a moment earlier
  }
}
