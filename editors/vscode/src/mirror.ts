// Keeps the daemon's mirror of one document true, and applies its patches.

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { applyChange, commute, fromEdits, fromTextChange, narrow, splitLines, type TextChange, toTextChanges } from "./lines";
import type { Loaded } from "./loaded";
import type { LineChange, Patch } from "./protocol";
import type { Socket } from "./socket";
import { edit, editorOf, fileLines, isModified, overwrite, plainSave, roundTrip, until } from "./workbench";

/** Typing is reported this seldom, so that the daemon has a still text to compute a patch on. */
const reportEveryMs = 200;
/** A patch that keeps losing to keystrokes goes back to the daemon after this long, and lets a flush or save through. */
const patchPatienceMs = 1000;
/** VS Code says when a save starts, but not when one fails. */
const savePatienceMs = 3000;

const instance = randomUUID();
/** A reload makes a new instance. By this name the daemon knows it for the same window, and gives back what was typed. */
const windowName = `vscode ${(vscode.workspace.workspaceFile ?? vscode.workspace.workspaceFolders?.[0]?.uri)?.toString() ?? ""}`;

type Event =
  | { kind: "text"; version: number; changes: readonly TextChange[]; mayBeLoad: boolean }
  | { kind: "pin"; pin: Pin }
  | { kind: "dirty" | "saved" | "format" };

/** The text at the moment of a run key. */
export interface Pin {
  /** The number under which the daemon keeps it, once it does. */
  seq?: number;
}

export interface Observer {
  /** Gets the daemon's answer to each editor/open. */
  opened(answer: Promise<{ role: string }>): void;
  /** The daemon now writes to the file. */
  released(): void;
  patched(): void;
}

/** Its methods take turns, in the order of the calls. */
export class Mirror {
  /** The connection on which the document is open. */
  private socket?: Socket;
  private seq = 0;
  private last: string | null = null;
  private busy = false;
  /** The file is being renamed, and a patch would leave the tab modified under its new name. */
  private moving = false;

  /** The text that the daemon has. With typing applied it is lines, and with events applied too, the document. */
  private reported: string[] = [];
  private typing: LineChange[] = [];
  private lines: string[] = [];
  private events: Event[] = [];
  /** The pins that the daemon has not been told of, with their texts. */
  private readonly pins = new Map<Pin, string[]>();
  private format = "";
  /** The text when it was last loaded or saved, if that is known. */
  private base?: string[];
  /**
   * The text of a document that was modified when it was first opened, until it is saved or loaded. It may be a backup
   * from just before a save, and VS Code then takes the file for newer, even though it has the same text.
   */
  private arrivedAs?: string;

  /** The turn whose undo step is open, while the document stays at this version. */
  private undoStep?: { turn?: string; version: number };
  /** Whether the person may have unsaved changes, as opposed to patches alone. */
  private edited = true;
  private saving = false;
  private saves = 0;

  private queue: Promise<unknown> = Promise.resolve();
  private timer?: NodeJS.Timeout;

  /** loaded is for a document that a rename has just opened, and serves until it is saved or first opened on a daemon. */
  constructor(private readonly document: vscode.TextDocument, private readonly observer: Observer, private loaded?: Loaded) {}

  isOpenOn(socket: Socket | undefined): boolean {
    return socket !== undefined && socket === this.socket && socket.open;
  }

  /** Whether a daemon, on this connection or a lost one, takes the document to be open here. */
  get claimed(): boolean {
    return this.socket !== undefined;
  }

  changed(event: vscode.TextDocumentChangeEvent): void {
    this.loaded?.changed(event);
    const { contentChanges: changes, reason } = event;
    const { version, isDirty } = this.document;
    if (changes.length > 0) this.note({ kind: "text", version, changes, mayBeLoad: !isDirty && reason === undefined });
    else if (isDirty) this.note({ kind: "dirty" });
    if (this.currentFormat() !== this.format) this.note({ kind: "format" });
  }

  willSave(): void {
    this.saving = true;
  }

  saved(): void {
    this.saving = false;
    this.saves++;
    this.loaded = this.arrivedAs = undefined;
    this.note({ kind: "saved" });
    void this.inTurn(() => this.report());
  }

  /** Has the daemon keep the text as it is now, in its place among the changes. lines is that text, if it is not the document's. */
  pin(lines = splitLines(this.document.getText())): Pin {
    const pin = {};
    this.pins.set(pin, lines);
    this.note({ kind: "pin", pin });
    return pin;
  }

  /** Gives up on a pin that has not been sent. */
  unpin(pin: Pin): void {
    this.pins.delete(pin);
  }

  /** Asks a question at a moment when the daemon has the document's very text, and returns that text's number too. */
  async whenReported<Answer>(ask: (socket: Socket) => Promise<Answer>): Promise<{ seq: number; answer: Answer }> {
    const { seq, answer } = await this.inTurn(async () => {
      await this.report();
      if (!this.socket?.open) throw new Error("the document is not attached");
      return { seq: this.seq, answer: ask(this.socket) };
    });
    return { seq, answer: await answer };
  }

  /**
   * Does something while no patch is on its way to the window. The window checks no version before it moves a cursor,
   * so a line number that is sent just after a patch would name a line of the answer.
   */
  betweenPatches(act: () => void): Promise<void> {
    return this.inTurn(act);
  }

  /** behind says that the document is unmodified, and that VS Code has missed a change to its file. */
  open(socket: Socket, behind = false): Promise<void> {
    return this.inTurn(async () => {
      const { version } = this.document;
      await roundTrip(); // a window that has lost its connection must not claim the document
      await this.absorb();
      if (!socket.open) return;
      // A document that has just had its first key is not dirty yet.
      const asLoaded = behind && version === this.document.version && !isModified(this.document);
      if (behind && !asLoaded && !this.claimed) return; // the change makes the conversation try again
      if (this.loaded?.text !== undefined && isModified(this.document)) this.base = splitLines(this.loaded.text);
      this.loaded = undefined;
      if (!this.claimed) this.arrivedAs = isModified(this.document) ? splitLines(this.document.getText()).join("\n") : undefined;
      this.socket = socket;
      this.sendOpen(asLoaded);
    });
  }

  /**
   * For a window that is closing, and so answers no more. After "Don't Save" a document is unmodified and still
   * has its typing, which the daemon would keep if the connection merely ended.
   */
  leave(): void {
    if (isModified(this.document)) this.sendTyping();
    else this.notify("editor/close");
  }

  /**
   * Saves the document and takes no more patches. VS Code carries unsaved text over to a file's new name, where
   * it would be in conflict with the rest of the answer. Formatters run if they cannot be skipped.
   */
  beginMove(): Promise<void> {
    this.moving = true;
    return this.inTurn(async () => {
      await this.awaitSave();
      if (isModified(this.document)) await (plainSave(this.document)?.() ?? this.document.save());
      await this.report();
    });
  }

  /** For a rename that did not happen. */
  endMove(): Promise<void> {
    this.moving = false;
    return this.ready();
  }

  /** Takes the current connection, since the one that opened the document may be lost. */
  close(socket: Socket | undefined): Promise<void> {
    return this.inTurn(() => this.release(socket));
  }

  flush(): Promise<void> {
    return this.inTurn(async () => {
      await roundTrip();
      await this.awaitSave();
      await this.report();
    });
  }

  save(force: boolean): Promise<void> {
    return this.inTurn(async () => {
      await this.awaitSave();
      const before = this.saves;
      const save = async () => plainSave(this.document)?.();
      const holdsFile = force || (await this.arrivedAsFile());
      if (holdsFile && plainSave(this.document)) await overwrite(this.document, save);
      else if (isModified(this.document)) await save();
      await this.report();
      if (this.saves > before) return;
      this.busy = true;
      // Success would have the daemon take any change to the file for this editor's own.
      throw new Error("the document was not saved");
    });
  }

  /** Tells a daemon that was refused a patch or a save to try again. */
  ready(): Promise<void> {
    return this.inTurn(() => {
      if (this.busy) this.notify("editor/ready");
      this.busy = false;
    });
  }

  patch(socket: Socket, patch: Patch): Promise<void> {
    return this.inTurn(async () => {
      await this.awaitSave(); // or the save would seem to hold this patch
      const outcome = await this.apply(socket, patch);
      if (outcome === "applied") this.observer.patched();
      await this.report();
      if (outcome === "applied") return;
      this.refuse(socket, patch, outcome);
      if (outcome === "busy" && !this.moving) await this.leaveIfHidden();
    });
  }

  refuse(socket: Socket, { patch }: Patch, reason: "stale" | "busy"): void {
    this.busy ||= reason === "busy";
    socket.notify("editor/refused", { path: this.document.fileName, patch, reason });
  }

  /**
   * A patch that waited for a pause in both round trips, to the daemon and to the window, would starve under steady
   * typing. So it steps over typing that is not reported yet and touches other lines, and is reported before it.
   */
  private async apply(socket: Socket, patch: Patch): Promise<"applied" | "stale" | "busy"> {
    for (const deadline = Date.now() + patchPatienceMs; ; ) {
      await this.absorb();
      if (!this.isOpenOn(socket) || patch.base !== this.seq) return "stale";
      const changes = this.changesOf(patch);
      const after = changes && commute(changes, this.typing);
      if (!after || Date.now() > deadline) return "stale";
      const editor = editorOf(this.document);
      if (!editor || this.moving) return "busy";

      const version = this.document.version;
      const edits = after.patch.toReversed().flatMap((change) => toTextChanges(this.lines, change));
      const continues = patch.turn !== undefined && this.undoStep?.turn === patch.turn && this.undoStep.version === version;
      const taken = edits.length === 0 || (await edit(editor, edits, !continues));
      if (edits.length > 0 && this.document.version === version) return "busy"; // read-only, or hidden meanwhile
      if (!taken) continue;

      // The window checked the version, so the first change since then is this patch.
      const earlier = this.events.splice(0, edits.length > 0 ? this.events.findIndex((event) => event.kind === "text") + 1 : 0);
      const own = earlier.at(-1);
      if (earlier.some((event) => event.kind === "saved")) this.notify("editor/saved");
      this.events.unshift(...earlier.filter((event) => event.kind === "pin")); // they still come before later typing
      for (const change of after.patch) applyChange(this.lines, change);
      this.sendChanges(changes, patch.patch);
      this.typing = after.typing;
      this.last = patch.patch;
      if (own?.kind === "text") {
        this.undoStep = { turn: patch.turn, version: own.version };
        // VS Code may trim an automatic indent in the same step.
        if (own.changes.length !== edits.length) this.events.push({ kind: "format" });
      }
      return "applied";
    }
  }

  private changesOf(patch: Patch): LineChange[] | undefined {
    try {
      return fromEdits(this.reported, patch.edits);
    } catch {
      return undefined; // refused on the current number, which makes the daemon ask for the text again
    }
  }

  /** A hidden tab cannot be edited. Unless the person has unsaved changes in it, the turn goes on in the file. */
  private async leaveIfHidden(): Promise<void> {
    const hidden = () => !editorOf(this.document);
    if (hidden() && !this.edited && isModified(this.document)) await plainSave(this.document)?.();
    await roundTrip();
    if (!hidden() || isModified(this.document) || !this.socket?.open) return;
    await this.release(this.socket);
    this.observer.released();
  }

  private async release(socket: Socket | undefined): Promise<void> {
    await this.report();
    if (this.claimed) socket?.notify("editor/close", { path: this.document.fileName, editor: instance });
    this.socket = this.base = undefined;
    this.last = null;
  }

  private note(event: Event): void {
    if (!this.socket) return;
    this.events.push(event);
    this.timer ??= setTimeout(() => void this.inTurn(() => this.report()), reportEveryMs);
  }

  /** Turns events into typing, and reports loads and saves in their place. */
  private async absorb(): Promise<void> {
    let [loaded, reopen] = [false, false];
    // The loop also takes the events that arrive while it waits.
    for (const [i, event] of this.events.entries()) {
      if (event.kind === "text") {
        // A reload and the first key after a save look alike, until the key makes the document dirty.
        if (event.mayBeLoad && !this.events[i + 1]) await roundTrip();
        loaded ||= event.mayBeLoad && this.events[i + 1]?.kind !== "dirty";
        if (!loaded && !reopen) this.type(event.changes);
      } else if (event.kind === "saved") {
        this.sendTyping();
        this.notify("editor/saved");
        this.edited = isModified(this.document);
        this.base = await fileLines(this.document); // the document may have a key that was typed during the save
      } else if (event.kind === "pin") {
        if (!loaded && !reopen) this.sendPin(event.pin);
      } else if (event.kind === "format") {
        reopen = true;
      }
    }
    this.events = [];
    if (loaded) [this.last, this.base, this.arrivedAs] = [null, undefined, undefined];
    if (loaded || reopen) this.sendOpen();
  }

  private type(changes: readonly TextChange[]): void {
    this.edited = true;
    for (const textChange of changes) {
      const change = fromTextChange(this.lines, textChange);
      applyChange(this.lines, change);
      this.typing.push(change);
    }
  }

  private async report(): Promise<void> {
    await this.absorb();
    clearTimeout(this.timer);
    this.timer = undefined;
    this.sendTyping();
  }

  private sendTyping(): void {
    if (this.typing.length > 0) this.sendChanges(this.typing.splice(0));
  }

  private sendPin(pin: Pin): void {
    if (!this.socket?.open || !this.pins.delete(pin)) return;
    this.sendTyping();
    pin.seq = this.seq;
    this.notify("editor/pin", { seq: this.seq });
  }

  /** A pin from before the document was opened is reached by reporting the way back to its text, and forward again. */
  private sendEarlierPins(): void {
    const goTo = (lines: string[]) => {
      const change = narrow(this.reported, { start: 0, end: this.reported.length, lines });
      if (change.start < change.end || change.lines.length > 0) this.sendChanges([change]);
    };
    for (const [pin, lines] of this.pins) {
      goTo(lines);
      this.sendPin(pin);
    }
    goTo(this.lines);
  }

  private sendChanges(changes: LineChange[], patch?: string): void {
    for (const change of changes) applyChange(this.reported, change);
    this.notify("editor/change", { seq: ++this.seq, changes, patch });
  }

  private sendOpen(behind = false): void {
    const { document, socket } = this;
    this.lines = splitLines(document.getText());
    this.reported = [...this.lines];
    this.typing = [];
    this.format = this.currentFormat();
    this.edited = isModified(document);
    if (behind) this.base = [...this.lines]; // the daemon then sends what the file has gained as a patch
    else if (!this.edited) void this.inTurn(() => this.noteBase());
    this.busy = false;
    if (!socket?.open) return;
    this.observer.opened(socket.call("editor/open", {
      path: document.fileName,
      lines: this.lines,
      saved: this.edited || behind ? this.base : undefined,
      eol: document.eol === vscode.EndOfLine.CRLF ? "\r\n" : "\n",
      encoding: document.encoding,
      pid: process.pid,
      editor: instance,
      window: windowName,
      seq: ++this.seq,
      last: this.last,
    }));
    this.sendEarlierPins();
  }

  /** Reads the file, since a document that has just had its first key is not dirty yet. */
  private async noteBase(): Promise<void> {
    const lines = await fileLines(this.document);
    if (this.claimed && lines?.join("\n") === this.lines.join("\n")) this.base = lines;
  }

  private async arrivedAsFile(): Promise<boolean> {
    if (this.arrivedAs === undefined) return false;
    const lines = await fileLines(this.document);
    return lines?.join("\n") === this.arrivedAs;
  }

  private currentFormat(): string {
    return `${this.document.eol} ${this.document.encoding}`;
  }

  private async awaitSave(): Promise<void> {
    await until(vscode.workspace.onDidSaveTextDocument, () => !this.saving, savePatienceMs);
    this.saving = false;
  }

  private notify(method: string, params?: object): void {
    this.socket?.notify(method, { path: this.document.fileName, ...params });
  }

  private inTurn<Result>(task: () => Promise<Result> | Result): Promise<Result> {
    const done = this.queue.then(task);
    this.queue = done.catch(() => undefined);
    return done;
  }
}
