// Hands the window's events to the conversations, and shows their state.

import * as vscode from "vscode";
import { shownTurn } from "./changes";
import { registerCommands, rehearseRunKeys } from "./commands";
import { setContext } from "./context";
import type { Conversation } from "./conversation";
import { watchForBreaks } from "./freshline";
import { Library } from "./library";
import { Looks } from "./looks";
import { noteUsed, useMemory } from "./memory";
import { PathCompletion } from "./mentions";
import { Folds } from "./navigation";
import { Requests } from "./requests";
import { StatusBar } from "./status";

const { languages, window, workspace } = vscode;
let leaveAll: (() => void) | undefined;

/** Tells the run key's binding whether to leave the cursor where it is. While that is not known, it opens a line. */
function markCursor(library: Library): void {
  const editor = window.activeTextEditor;
  if (!editor) return;
  const isPlainFile = library.isConversation(editor.document) === false;
  setContext("offPrompt", isPlainFile || library.get(editor.document)?.outline.endsPrompt(editor.selection.active.line) === false);
}

export function activate(context: vscode.ExtensionContext): void {
  useMemory(context.workspaceState);
  const [looks, requests, statusBar, library] = [new Looks(), new Requests(), new StatusBar(), new Library(update)];
  const folds = new Folds(library);

  function update(changed?: Conversation): void {
    if (changed) {
      requests.update(changed);
      looks.draw(changed);
      folds.update(changed);
    }
    const active = library.get(window.activeTextEditor?.document);
    if (active && library.isConversation(active.document)) noteUsed(active.document.fileName);
    statusBar.show(library.all);
    setContext("conversation", active !== undefined);
    setContext("answering", active?.atWork === true);
    setContext("atWork", library.all.some(({ atWork }) => atWork));
    setContext("asking", requests.any);
    markCursor(library);
  }
  const markTab = () => setContext("changes", shownTurn() !== undefined);

  context.subscriptions.push(
    looks,
    statusBar,
    ...registerCommands(library, requests),
    ...watchForBreaks(),
    languages.registerFoldingRangeProvider({ scheme: "file", language: "markdown" }, folds),
    languages.registerCompletionItemProvider({ scheme: "file", language: "markdown" }, new PathCompletion(library), ...PathCompletion.triggers),

    workspace.onDidOpenTextDocument((document) => library.opened(document)),
    workspace.onDidChangeTextDocument((event) => {
      library.changed(event);
      const conversation = library.get(event.document);
      if (conversation) looks.drawHint(conversation);
    }),
    workspace.onWillSaveTextDocument(({ document }) => library.get(document)?.mirror.willSave()),
    workspace.onDidSaveTextDocument((document) => library.saved(document)),
    workspace.onWillRenameFiles((event) => event.waitUntil(library.willRename(event))),
    workspace.onDidCloseTextDocument((document) => library.closed(document)),
    workspace.onDidChangeConfiguration((event) => {
      if (event.affectsConfiguration("docsync.path")) library.probeAll();
    }),

    window.onDidChangeVisibleTextEditors((editors) => {
      for (const { document } of editors) {
        const conversation = library.get(document);
        void conversation?.mirror.ready();
        void conversation?.attach();
        void library.probe(document);
        if (conversation) looks.draw(conversation);
      }
    }),
    window.onDidChangeTextEditorVisibleRanges(({ textEditor }) => library.get(textEditor.document)?.follower.viewChanged()),
    window.onDidChangeTextEditorSelection((event) => {
      library.get(event.textEditor.document)?.cursorMoved(event);
      markCursor(library);
    }),
    window.onDidChangeActiveTextEditor((editor) => {
      void library.get(editor?.document)?.mirror.ready();
      update();
    }),
    window.tabGroups.onDidChangeTabs(markTab),
    window.tabGroups.onDidChangeTabGroups(markTab),
  );
  leaveAll = () => {
    for (const { mirror } of library.all) mirror.leave();
  };
  rehearseRunKeys();
  library.probeAll();
}

export function deactivate(): void {
  leaveAll?.();
}
