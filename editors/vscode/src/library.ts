// Finds the conversations among the open documents, and the one that a command is for.

import { existsSync } from "node:fs";
import { sep } from "node:path";
import * as vscode from "vscode";
import { Conversation } from "./conversation";
import { Loaded } from "./loaded";
import { lastUsed, noteUsed } from "./memory";
import { showProblem } from "./messages";
import { docsync } from "./program";
import { type Endpoint, problemOf, Refusal } from "./protocol";
import { editorOf } from "./workbench";

export function isMarkdown(path: string): boolean {
  return /\.(md|markdown|mdx)$/i.test(path);
}

export function isDocument(document: vscode.TextDocument): boolean {
  return document.uri.scheme === "file" && isMarkdown(document.fileName) && !document.isClosed;
}

export class Library {
  private readonly attached = new Map<vscode.TextDocument, Conversation>();
  /** What the program said when it was last asked whether a file is a conversation. */
  private readonly verdicts = new WeakMap<vscode.TextDocument, boolean>();
  private readonly probing = new WeakMap<vscode.TextDocument, Promise<boolean>>();
  /** The version at which each Markdown file was last looked at. */
  private probed = new WeakMap<vscode.TextDocument, number>();
  /** The codes of the problems that were told unasked, so that each is told once. */
  private readonly said = new Set<string>();
  /** The conversations whose files are being renamed, by their new paths. */
  private readonly moving = new Map<string, Conversation>();
  /** The documents that a rename has just opened, until they have a mirror. */
  private readonly arrived = new WeakMap<vscode.TextDocument, Loaded>();

  constructor(private readonly updated: (conversation?: Conversation) => void) {}

  get all(): Conversation[] {
    return [...this.attached.values()];
  }

  get(document: vscode.TextDocument | undefined): Conversation | undefined {
    return document && this.attached.get(document);
  }

  /** It is undefined until the program has said. */
  isConversation(document: vscode.TextDocument): boolean | undefined {
    return this.verdicts.get(document);
  }

  confirm(document: vscode.TextDocument): void {
    this.verdicts.set(document, true);
    this.updated(this.get(document));
  }

  attach(document: vscode.TextDocument): Conversation {
    const conversation = this.get(document) ?? new Conversation(document, this.updated, this.arrived.get(document));
    this.attached.set(document, conversation);
    const old = this.moving.get(document.fileName);
    if (old) conversation.succeed(old);
    this.moving.delete(document.fileName);
    this.arrived.delete(document);
    this.updated(conversation);
    return conversation;
  }

  /** Returns the file of the conversation at work, else of the last one used. */
  usual(): vscode.Uri | undefined {
    const last = lastUsed();
    const atWork = this.all.filter((conversation) => conversation.atWork).map(({ document }) => document.fileName);
    const path = last !== undefined && atWork.includes(last) ? last : (atWork[0] ?? last);
    return path !== undefined && existsSync(path) ? vscode.Uri.file(path) : undefined;
  }

  /** Returns the conversation that a command is for: the one that it names, else the active one, else the usual one. */
  async target(named?: vscode.Uri): Promise<Conversation> {
    const active = vscode.window.activeTextEditor?.document;
    if (!named && active && isDocument(active)) {
      const isConversation = this.attached.has(active) || (await this.recognize(active));
      if (isConversation) return this.attach(active);
    }
    const uri = named ?? this.usual();
    const document = uri && (await vscode.workspace.openTextDocument(uri));
    if (!document || !isDocument(document)) throw new Refusal({ code: "no_conversation", message: "no conversation has been used in this workspace yet", hint: "" });
    if (!this.attached.has(document) && !(await this.recognize(document))) {
      throw new Refusal({ code: "no_conversation", message: `${vscode.workspace.asRelativePath(document.uri)} is not a conversation`, hint: "" });
    }
    noteUsed(document.fileName);
    return this.attach(document);
  }

  /** Asks the program whether a document is a conversation, and attaches it if so. */
  recognize(document: vscode.TextDocument): Promise<boolean> {
    const ask = async () => {
      try {
        const found = await docsync<Endpoint | { conversation: false }>("endpoint", document.fileName, "--if-conversation");
        const isConversation = "url" in found && isDocument(document);
        this.verdicts.set(document, isConversation);
        if (isConversation) this.attach(document).start(found);
        else this.updated();
        return isConversation;
      } finally {
        this.probing.delete(document);
      }
    };
    const answer = this.probing.get(document) ?? ask();
    this.probing.set(document, answer);
    return answer;
  }

  /** Looks at a Markdown file that is in view or modified, once for each version. */
  async probe(document: vscode.TextDocument): Promise<void> {
    await this.probing.get(document)?.catch(() => undefined); // it may have read the file before this change
    if (this.isConversation(document) || !isDocument(document) || this.probed.get(document) === document.version) return;
    if (!editorOf(document) && !document.isDirty) return;
    this.probed.set(document, document.version);
    try {
      await this.recognize(document);
    } catch (error) {
      const problem = problemOf(error);
      if (problem.code === "bad_path" || this.said.has(problem.code)) return;
      this.said.add(problem.code);
      showProblem(problem, document);
    }
  }

  /** For the start, and for another program. */
  probeAll(): void {
    this.said.clear();
    this.probed = new WeakMap();
    for (const document of vscode.workspace.textDocuments) void this.probe(document);
    for (const conversation of this.all) conversation.start();
  }

  opened(document: vscode.TextDocument): void {
    if (this.moving.has(document.fileName)) this.arrived.set(document, new Loaded(document));
    void this.probe(document);
  }

  changed(event: vscode.TextDocumentChangeEvent): void {
    this.arrived.get(event.document)?.changed(event);
    this.get(event.document)?.changed(event);
    if (!event.document.isDirty) void this.probe(event.document); // a reload may have made it a conversation
  }

  saved(document: vscode.TextDocument): void {
    this.get(document)?.mirror.saved();
    this.arrived.delete(document);
    this.probed.delete(document);
    void this.probe(document);
  }

  closed(document: vscode.TextDocument): void {
    if (!document.isClosed) return; // only its language changed
    void this.get(document)?.dispose();
    this.attached.delete(document);
    this.updated();
  }

  /** Prepares the conversations that a rename of files or folders is about to move. */
  willRename({ files }: vscode.FileWillRenameEvent): Promise<unknown> {
    const prepared: Promise<void>[] = [];
    for (const [{ fileName }, conversation] of this.attached) {
      const move = files.find(({ oldUri }) => (fileName + sep).startsWith(oldUri.fsPath + sep));
      if (!move) continue;
      this.moving.set(move.newUri.fsPath + fileName.slice(move.oldUri.fsPath.length), conversation);
      prepared.push(conversation.willMove());
    }
    return Promise.all(prepared);
  }
}
