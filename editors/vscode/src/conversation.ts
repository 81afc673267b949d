// One document's connection to its daemon.

import * as vscode from "vscode";
import { Bookmark } from "./bookmark";
import { Follower } from "./follower";
import type { Loaded } from "./loaded";
import { showProblem } from "./messages";
import { Mirror, type Observer, type Pin } from "./mirror";
import { Outline } from "./outline";
import { docsync } from "./program";
import { type Endpoint, type Patch, type Permission, type Problem, problemOf, Refusal, type Status } from "./protocol";
import { type Listener, Socket } from "./socket";
import { catchUp, editorOf, isModified, roundTrip } from "./workbench";

/** VS Code says when a rename starts, but not when one fails. */
const movePatienceMs = 10_000;
/** The daemon tells only an attached editor of a turn, so a hidden tab's is asked for this often. */
const pollEveryMs = 1000;

export class Conversation implements Listener, Observer {
  readonly mirror: Mirror;
  readonly outline: Outline;
  readonly follower: Follower;
  status: Status = { state: "idle" };
  /** Why the document is not attached. */
  problem?: Problem;
  second = false;
  /** The agent that the person chose for this document. */
  agent?: string;
  /** How many files the last turn that was run from here changed. */
  filesChanged = 0;
  selections: readonly vscode.Selection[] = [];

  private socket?: Socket;
  private connecting?: Promise<Socket>;
  private attaching?: Promise<void>;
  private failures = 0;
  private retry?: NodeJS.Timeout;
  private moveFailed?: NodeJS.Timeout;
  private bookmark?: Bookmark;
  private poll?: NodeJS.Timeout;
  /** How many commands from here wait for an agent. */
  private awaited = 0;
  private readonly updated: () => void;
  private successor?: Conversation;
  private disposed = false;

  constructor(readonly document: vscode.TextDocument, updated: (conversation: Conversation) => void, loaded?: Loaded) {
    this.updated = () => updated(this);
    this.mirror = new Mirror(document, this, loaded);
    this.outline = new Outline(document, this.mirror, () => {
      this.follower.viewChanged();
      this.updated();
    });
    this.follower = new Follower(document, this.outline);
    this.selections = editorOf(document)?.selections ?? [];
  }

  get attached(): boolean {
    return this.mirror.isOpenOn(this.socket);
  }

  get atWork(): boolean {
    return this.awaited > 0 || this.status.state !== "idle" || this.status.agent !== undefined;
  }

  /** The request that waits. That of a daemon that was lost has ended with it. */
  get permission(): Permission | undefined {
    return this.socket?.open && !this.successor ? this.status.permission : undefined;
  }

  /** This conversation, or the one that took over from it after a rename. */
  get latest(): Conversation {
    return this.successor?.latest ?? this;
  }

  /** Connects in the background, and goes on trying. */
  start(endpoint?: Endpoint): void {
    this.connect(endpoint).then(() => this.attach()).catch(() => undefined);
  }

  /** Resolves once the daemon has all that was typed. */
  async settle(): Promise<void> {
    await this.connect();
    await this.attach();
    await this.mirror.flush();
  }

  /** Is settle for a pin, which is given up if it has not been sent by then. */
  async settlePin(pin: Pin): Promise<void> {
    try {
      await this.settle();
    } finally {
      this.mirror.unpin(pin);
    }
  }

  /** Sends a request that does not depend on the document's text. */
  async request<Result>(method: string, params: object = {}): Promise<Result> {
    return (await this.connect()).call<Result>(method, params);
  }

  /** Sends a command about the document. */
  async call<Result>(command: string, params?: object): Promise<Result> {
    await this.settle();
    return this.request<Result>(`doc/${command}`, { path: this.document.fileName, ...params });
  }

  /** Sends a command that lasts as long as an agent works. */
  async awaitAgent<Result>(command: string, params?: object): Promise<Result> {
    this.awaited++;
    this.filesChanged = 0;
    this.pollLater();
    this.updated();
    try {
      return await this.call<Result>(command, params);
    } finally {
      this.awaited--;
      await this.pollNow();
      this.updated();
    }
  }

  noteChanges(files: number): void {
    this.filesChanged = files;
    this.updated();
  }

  changed(event: vscode.TextDocumentChangeEvent): void {
    this.mirror.changed(event);
    this.outline.changed(event.contentChanges);
    void this.attach();
  }

  cursorMoved(event: vscode.TextEditorSelectionChangeEvent): void {
    this.selections = event.selections;
    this.follower.cursorMoved(event);
    void this.mirror.ready(); // no event says that an editor has stopped being read-only
  }

  /** Opens the document on the daemon, unless it is hidden and unmodified: then the file will do. */
  attach(): Promise<void> {
    const needsMirror = () => this.mirror.claimed || editorOf(this.document) !== undefined || isModified(this.document);
    const wanted = () => !this.disposed && !this.attached && needsMirror();
    const open = async (socket: Socket) => {
      // VS Code misses a change that comes while it starts, and an old text would pass for the person's own edit.
      const current = await catchUp(this.document);
      await this.restoreCursor();
      if (wanted()) await this.mirror.open(socket, !current);
    };
    const { socket } = this;
    if (this.attaching || !socket || !wanted()) return this.attaching ?? Promise.resolve();
    const { version } = this.document;
    return (this.attaching = open(socket).finally(() => {
      this.attaching = undefined;
      if (socket !== this.socket || version !== this.document.version) void this.attach();
      this.updated();
    }));
  }

  /** Gets a turn that is under way ready for the file to be renamed. */
  async willMove(): Promise<void> {
    if (!this.attached || this.status.state === "idle") return;
    clearTimeout(this.moveFailed);
    this.moveFailed = setTimeout(() => void this.mirror.endMove(), movePatienceMs);
    await this.mirror.beginMove();
    this.bookmark = new Bookmark(this.document, this.selections);
  }

  /** Takes over from the conversation that had the file under its old name. */
  succeed(old: Conversation): void {
    old.successor = this;
    this.agent = old.agent;
    this.bookmark = old.bookmark;
  }

  async dispose(): Promise<void> {
    this.disposed = true;
    clearTimeout(this.retry);
    clearTimeout(this.moveFailed);
    // A daemon that is not told waits for this editor for as long as it runs.
    if (this.mirror.claimed && !this.attached) await this.connect().catch(() => undefined);
    await this.mirror.close(this.socket);
    this.socket?.closeWhenAnswered();
    this.pollLater();
  }

  async receive(socket: Socket, method: string, params: unknown): Promise<void> {
    switch (method) {
      case "editor/patch":
        return this.mirror.patch(socket, params as Patch);
      case "editor/flush":
        return this.mirror.flush();
      case "editor/save":
        return this.mirror.save((params as { force?: boolean }).force === true);
      case "editor/reload":
        await catchUp(this.document);
        return this.mirror.flush();
      case "editor/reopen":
        if (this.attached) await this.mirror.open(socket);
        return;
      case "editor/status":
        this.show(params as Status);
        return;
      case "turn/progress":
        if ((params as Pick<Status, "permission">).permission?.id !== this.status.permission?.id) await this.pollNow();
        return;
      default:
        throw new Refusal({ code: "unknown_method", message: `there is no method ${method}`, hint: "Update the extension." });
    }
  }

  refused(socket: Socket, problem: Problem, method?: string, params?: unknown): void {
    if (method === "editor/patch" && params) this.mirror.refuse(socket, params as Patch, "stale");
    showProblem(problem, this.document);
  }

  closed(socket: Socket): void {
    if (socket !== this.socket) return;
    this.socket = undefined;
    this.reconnectLater();
  }

  opened(answer: Promise<{ role: string }>): void {
    answer.then(({ role }) => {
      this.second = role === "second";
      this.problem = undefined;
      this.failures = 0;
      void this.outline.refresh();
    }, (error: unknown) => {
      this.problem = problemOf(error);
    }).finally(this.updated);
  }

  released(): void {
    this.bookmark = new Bookmark(this.document, this.selections);
    void this.pollNow();
    void this.attach(); // it may be in view again already
  }

  patched(): void {
    this.follower.patched();
  }

  private async restoreCursor(): Promise<void> {
    if (!this.bookmark) return;
    await roundTrip(); // a tab gets its cursor back just after it is shown
    const editor = editorOf(this.document);
    if (editor) this.bookmark.restore(editor);
    if (editor || isModified(this.document)) this.bookmark = undefined;
  }

  private show(status: Status): void {
    this.status = status;
    this.updated();
  }

  private async pollNow(): Promise<void> {
    const isUnheard = () => !this.attached && !this.successor;
    if (isUnheard() && this.socket?.open) {
      const result = await this.socket.call<{ documents: Status[] }>("doc/status", { path: this.document.fileName }).catch(() => undefined);
      if (isUnheard()) this.show(result?.documents[0] ?? { state: "idle" });
    }
    this.pollLater();
  }

  private pollLater(): void {
    clearTimeout(this.poll);
    const matters = this.disposed ? this.awaited > 0 : this.atWork;
    if (matters && !this.attached) this.poll = setTimeout(() => void this.pollNow(), pollEveryMs);
  }

  private connect(known?: Endpoint): Promise<Socket> {
    const dial = async () => {
      try {
        this.socket = await Socket.connect(known ?? (await docsync<Endpoint>("endpoint", this.document.fileName)), this);
        if (this.disposed && !this.mirror.claimed) this.socket.close();
        this.problem = undefined;
        return this.socket;
      } catch (error) {
        this.problem = problemOf(error);
        this.reconnectLater();
        throw error;
      } finally {
        this.connecting = undefined;
      }
    };
    return this.socket?.open ? Promise.resolve(this.socket) : (this.connecting ??= dial());
  }

  private reconnectLater(): void {
    clearTimeout(this.retry);
    if (!this.disposed) this.retry = setTimeout(() => this.start(), Math.min(250 * 2 ** this.failures++, 30_000));
    this.updated();
  }
}
