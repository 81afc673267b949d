// The run key: from the text as it is when the key is pressed, to a turn.

import { basename } from "node:path";
import * as vscode from "vscode";
import type { Conversation } from "./conversation";
import { openedLine, openLine, takeBack } from "./freshline";
import { isDocument, type Library } from "./library";
import { splitLines } from "./lines";
import { plain } from "./messages";
import type { Pin } from "./mirror";
import { goToPrompt } from "./navigation";
import { takeTurn } from "./turns";
import { reveal } from "./workbench";

/** How a turn relates to one that is under way: it waits for it, or interrupts it. */
export type Urgency = { queue: true } | { now: true };

/** All up to the first await happens before the extension hears of a later key. */
export async function run(library: Library, urgency: Urgency, uri?: vscode.Uri): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  const isMeant = editor && isDocument(editor.document) && (!uri || uri.toString() === editor.document.uri.toString());
  if (!isMeant) {
    const conversation = await library.target(uri);
    return runPinned(conversation, urgency, conversation.mirror.pin());
  }
  const conversation = library.get(editor.document);
  const opened = openedLine(editor);
  if (!conversation?.outline.layout || !library.isConversation(editor.document)) return runEarly(library, editor, urgency, opened);

  const fromPrompt = conversation.outline.endsPrompt(editor.selection.active.line) === true;
  conversation.follower.begin(fromPrompt);
  if (opened !== undefined && !fromPrompt) await takeBack(editor, opened, editor.document.version);
  const pin = conversation.mirror.pin();
  if (opened === undefined) await openLine(editor, conversation);
  return runPinned(conversation, urgency, pin);
}

/** For a file of which the daemon has said nothing yet, as while it starts. */
async function runEarly(library: Library, editor: vscode.TextEditor, urgency: Urgency, opened?: number): Promise<void> {
  const { document } = editor;
  const { version, lineCount } = document;
  const lines = splitLines(document.getText());
  if (opened !== undefined) lines.splice(opened - 1, 2);

  if (!library.isConversation(document) && !(await library.recognize(document))) {
    if (opened !== undefined) await takeBack(editor, opened, version);
    return offerAdoption(library, document, urgency);
  }
  const conversation = library.attach(document);
  const pin = conversation.mirror.pin(lines);
  await conversation.settlePin(pin);
  await conversation.outline.refresh();
  const linesTypedSince = document.lineCount - lineCount;
  const fromPrompt = conversation.outline.endsPrompt(opened === undefined ? editor.selection.active.line : opened + linesTypedSince) === true;
  conversation.follower.begin(fromPrompt);
  if (opened !== undefined && !fromPrompt) await takeBack(editor, opened, version);
  if (opened === undefined && document.version === version) await openLine(editor, conversation);
  return runPinned(conversation, urgency, pin);
}

async function runPinned(conversation: Conversation, urgency: Urgency, pin: Pin): Promise<void> {
  await conversation.settlePin(pin);
  await takeTurn(conversation, "run", { ...urgency, seq: pin.seq }); // a hidden, unmodified document has no number: its file is sent
}

/** Asks in a notification, which takes no focus, so that a key meant for the file cannot say yes. */
async function offerAdoption(library: Library, document: vscode.TextDocument, urgency: Urgency): Promise<void> {
  const [adopt, leave] = ["Make It a Conversation", "Leave It"];
  const other = library.usual();
  const elsewhere = other && other.fsPath !== document.fileName ? [`Run ${basename(other.fsPath)}`] : [];
  const question = `docsync: ${basename(document.fileName)} is not a conversation. Make it one? Its text stays, it gains a place for prompts, and each turn is committed.`;
  const chosen = await vscode.window.showWarningMessage(plain(question), adopt, ...elsewhere, leave);
  if (chosen === undefined || chosen === leave) return;
  if (chosen !== adopt) return run(library, urgency, other);

  await reveal(document); // a hidden tab takes no patch
  const conversation = library.attach(document);
  await conversation.call("new", { adopt: true });
  library.confirm(document);
  await goToPrompt(conversation);
}
