// The table of commands, and those that are one request to the daemon. Each throws what the person should be told.

import { basename, dirname } from "node:path";
import * as vscode from "vscode";
import { redoChanges, showChanges, shownTurn, undoChanges } from "./changes";
import type { Conversation } from "./conversation";
import { fork, newConversation, pickConversation } from "./documents";
import { isDocument, type Library } from "./library";
import { askAboutSelection } from "./mentions";
import { count, inform, showProblem } from "./messages";
import { goToPrompt, goToTurn } from "./navigation";
import { Pages } from "./pages";
import { docsync, docsyncReport, docsyncText } from "./program";
import { type Compacted, problemOf, Refusal, type TurnResult } from "./protocol";
import type { Requests } from "./requests";
import { run } from "./run";
import { chooseDefaultAgent, pickAgent, takeTurn, tell } from "./turns";

async function commit(conversation: Conversation): Promise<void> {
  const result = await conversation.call<TurnResult>("commit");
  tell(conversation, result);
  if (!result.commit) inform("there is nothing to commit. What you typed since the last turn goes with the next.");
}

async function pickRecovery(): Promise<object | undefined> {
  const chosen = await vscode.window.showQuickPick([
    { label: "Put the last turn back, and lost typing", detail: "After a stale save, a deletion or a crash. What you typed since stays.", flags: {} },
    { label: "Accept the text as it is", detail: "What is missing stays out.", flags: { accept: true } },
    { label: "Give up on the attached editor", detail: "For one that no longer answers. docsync writes to the file.", flags: { force_disk: true } },
  ], { title: "docsync: Recover" });
  return chosen?.flags;
}

async function recover(conversation: Conversation, given?: object): Promise<void> {
  const flags = given ?? (await pickRecovery());
  if (flags) inform((await conversation.call<{ message: string }>("recover", flags)).message);
}

async function repair(conversation: Conversation): Promise<void> {
  const { repaired } = await conversation.call<{ repaired: unknown[] }>("repair");
  inform(`removed ${count(repaired.length, "duplicate")}.`);
}

async function resolve(conversation: Conversation): Promise<void> {
  const { conflicts } = await conversation.call<{ conflicts: unknown[] }>("resolve");
  const left = conflicts.length;
  inform(left > 0 ? `merged all but ${count(left, "overlap")}, which you must settle between git's markers.` : "merged both sides, and staged the file.");
}

async function compact(conversation: Conversation, flags?: object): Promise<void> {
  const progress = { location: vscode.ProgressLocation.Window, title: "docsync: summing up the old turns" };
  const work = () => conversation.awaitAgent<Compacted>("compact", { agent: conversation.agent, ...flags });
  const { archive, moved, warnings } = await vscode.window.withProgress(progress, work);
  for (const { message } of warnings ?? []) inform(message, conversation.document);
  inform(moved > 0 ? `moved ${count(moved, "turn")} to ${archive}.` : "there are no old turns to move.");
}

async function diff(conversation: Conversation, pages: Pages): Promise<void> {
  const change = await conversation.call<{ diff: string }>("diff");
  if (change.diff) await pages.show(`${basename(conversation.document.fileName)}.diff`, change.diff);
  else inform("nothing is new.");
}

function explain({ problem, status }: Conversation): void {
  const cause = problem ?? status.waiting ?? status.failure;
  if (cause) throw new Refusal(cause);
}

const rehearsal = Symbol("an argument with which a command does nothing");

/**
 * The window holds a command's first use back for a round trip, to activate extensions. Keys that are typed meanwhile
 * would overtake the run key, and be sent with the prompt. So that first use is spent here.
 */
export function rehearseRunKeys(): void {
  for (const name of ["run", "interrupt"]) void vscode.commands.executeCommand(`docsync.${name}`, rehearsal);
}

export function registerCommands(library: Library, requests: Requests): vscode.Disposable[] {
  const pages = new Pages();

  const runWith = async (conversation: Conversation) => {
    const name = await pickAgent(conversation, "docsync: Run with Agent", "It stays chosen until you close the document.");
    if (name === undefined) return;
    conversation.agent = name;
    await run(library, { queue: true }, conversation.document.uri);
  };
  const attach = async () => {
    const document = vscode.window.activeTextEditor?.document;
    if (!document || !isDocument(document)) throw new Refusal({ code: "bad_path", message: "this is not a saved Markdown file", hint: "" });
    await library.attach(document).call("status");
  };

  /** These go to the conversation that they name, else the active one, else the usual one. */
  const onConversation: Record<string, (conversation: Conversation, flags?: object) => unknown> = {
    retry: (conversation) => takeTurn(conversation, "retry"),
    runAfresh: (conversation) => takeTurn(conversation, "run", { fresh: true }),
    cancel: (conversation) => conversation.call("cancel"),
    prompt: (conversation) => goToPrompt(conversation),
    nextTurn: (conversation) => goToTurn(conversation, "next"),
    previousTurn: (conversation) => goToTurn(conversation, "previous"),
    diff: (conversation) => diff(conversation, pages),
    changes: (conversation) => showChanges(conversation, pages),
    show: async ({ document }) => pages.show("turn.txt", await docsyncText("show", document.fileName)),
    status: async ({ document }) => pages.show("status.txt", await docsyncText("status", document.fileName)),
    log: async ({ document }) => pages.show("log.txt", await docsyncText("log", document.fileName)),
    doctor: async ({ document }) => pages.show("doctor.txt", await docsyncReport("doctor", dirname(document.fileName))),
    restart: ({ document }) => docsync("stop", dirname(document.fileName)), // reconnecting starts the next one
    chooseAgent: chooseDefaultAgent,
    undo: undoChanges,
    redo: redoChanges,
    runWith,
    commit,
    recover,
    repair,
    resolve,
    compact,
    fork,
    explain,
  };
  const others: Record<string, (uri: vscode.Uri | undefined, argument: unknown) => unknown> = {
    run: (uri) => run(library, { queue: true }, uri),
    interrupt: (uri) => run(library, { now: true }, uri),
    approve: (_, id) => requests.review(typeof id === "string" ? id : undefined),
    ask: () => askAboutSelection(library),
    new: newConversation,
    list: pickConversation,
    attach,
  };

  const perform = async (name: string, argument?: unknown, flags?: object) => {
    if (argument === rehearsal) return;
    const named = argument instanceof vscode.Uri && argument.scheme === "file" ? argument : undefined;
    let conversation = library.get(vscode.window.activeTextEditor?.document);
    try {
      const command = onConversation[name];
      if (command) conversation = await library.target(named ?? shownTurn()?.uri);
      await (command && conversation ? command(conversation, flags) : others[name]?.(named, argument));
    } catch (error) {
      const uri = conversation?.latest.document.uri ?? named ?? library.usual();
      showProblem(problemOf(error), uri && { uri });
    }
  };
  return [
    vscode.workspace.registerTextDocumentContentProvider(Pages.scheme, pages),
    ...Object.keys({ ...onConversation, ...others }).map((name) =>
      // A button in the title bar adds an object of its own, so a remedy's flags come wrapped.
      vscode.commands.registerCommand(`docsync.${name}`, (argument, more?: { flags?: object }) => perform(name, argument, more?.flags))),
  ];
}
