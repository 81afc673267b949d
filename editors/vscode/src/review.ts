// The page on which a request is read and answered. A list would cover it, and a dialog would take the next key.

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import type { Permission } from "./protocol";

export type Answer = { deny: true } | { option: string };

const plainNames = new Map([["allow_once", /^allow( once)?$/i], ["allow_always", /^(always allow|allow always)\b/i], ["reject_once", /^(deny|reject)$/i]]);

const style = `
  html, body { height: 100%; }
  body { display: flex; flex-direction: column; gap: 10px; box-sizing: border-box; padding: 12px 16px; }
  p, h1, pre { margin: 0; overflow-wrap: anywhere; }
  p { color: var(--vscode-descriptionForeground); }
  h1 { font-size: 1.15em; font-weight: 600; }
  nav { display: flex; flex-wrap: wrap; gap: 8px; }
  button { padding: 5px 14px; font: inherit; cursor: pointer; border-radius: 3px; border: 1px solid var(--vscode-button-border, transparent);
    color: var(--vscode-button-foreground); background: var(--vscode-button-background); }
  button:not(:nth-child(2)) { color: var(--vscode-button-secondaryForeground); background: var(--vscode-button-secondaryBackground); border-color: var(--vscode-descriptionForeground); }
  button:focus { outline: 1px solid var(--vscode-focusBorder); outline-offset: 2px; }
  pre { overflow-y: auto; padding: 8px; white-space: pre-wrap; outline: none; background: var(--vscode-textCodeBlock-background);
    color: var(--vscode-editor-foreground); font: var(--vscode-editor-font-size) / 1.4 var(--vscode-editor-font-family); }
  pre span { display: block; min-height: 1.4em; padding-left: 1ch; text-indent: -1ch; tab-size: 4; unicode-bidi: bidi-override; }
  #more { color: var(--vscode-editorWarning-foreground); font-weight: 600; }
  .added { background: var(--vscode-diffEditor-insertedTextBackground); }
  .removed { background: var(--vscode-diffEditor-removedTextBackground); }`;

/**
 * The text has the focus, so Enter and Space answer nothing. No button is in the order of Tab: the left and right
 * arrows go to them, the denial first, and any other key but Enter goes back to the text. So no typing can press one.
 */
const script = `
  const editor = acquireVsCodeApi();
  const [text, buttons] = [document.querySelector("pre"), [...document.querySelectorAll("button")]];
  buttons.forEach((button, index) => button.addEventListener("click", () => editor.postMessage(index)));
  addEventListener("keydown", (event) => {
    const at = buttons.indexOf(document.activeElement);
    const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (step) buttons[Math.max(0, Math.min(at + step, buttons.length - 1))].focus();
    else if (event.key === "Escape") editor.postMessage("close");
    else if (event.key !== "Enter") text.focus();
  });
  addEventListener("focus", () => text.focus());
  for (const change of ["focus", "blur"]) addEventListener(change, () => editor.postMessage(change));
  if (document.hasFocus()) dispatchEvent(new Event("focus"));
  const more = () => (document.querySelector("#more").hidden = text.scrollTop + text.clientHeight >= text.scrollHeight - 8);
  new ResizeObserver(more).observe(text);
  text.addEventListener("scroll", more);`;

function escape(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

function lines(detail: string): string {
  const isDiff = /^@@ /m.test(detail);
  const classes = new Map(isDiff ? [["+", "added"], ["-", "removed"]] : []);
  return detail.replace(/\n$/, "").split("\n").map((line) => `<span class="${classes.get(line.charAt(0)) ?? ""}">${escape(line)}</span>`).join("");
}

function page(asker: string, { title, detail }: Permission, labels: string[]): string {
  const nonce = randomUUID();
  const heading = detail.includes(title.replace(/…$/, "")) ? "" : `<h1>${escape(title)}</h1>`;
  return `<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'nonce-${nonce}'; script-src 'nonce-${nonce}'">
    <style nonce="${nonce}">${style}</style></head><body>
    <p>${escape(asker)} asks for your approval.</p>${heading}
    <nav role="toolbar">${labels.map((label) => `<button tabindex="-1">${escape(label)}</button>`).join("")}</nav>
    <pre tabindex="0">${lines(detail || "The agent gives no details.")}</pre>
    <p id="more" hidden>▼ There is more below. Scroll, or press ↓ or PageDown.</p>
    <p>Click, or choose with ← → and Enter. Esc leaves it for later.</p>
    <script nonce="${nonce}">${script}</script></body></html>`;
}

/** An agent names its options, and could call a grant "Deny". So a name that is not plain gets what the option does. */
function labelOf({ name, kind }: { name: string; kind: string }): string {
  const effect = kind.startsWith("reject") ? "deny" : kind.replace("_", " ");
  const isPlain = plainNames.get(kind)?.test(name);
  return isPlain ? name : `${name} (${effect})`;
}

/** What the page says: the number of a button, Esc, or that it has gained or lost the focus. */
type Message = number | "close" | "focus" | "blur";

export class Review {
  private readonly panel: vscode.WebviewPanel;
  /** The editor that the person came from. */
  private readonly origin = vscode.window.activeTextEditor;
  private hasFocus = false;

  /** Opens beside the active tab. There is one way to deny, however many the agent offers. */
  constructor(asker: string, permission: Permission, answered: (answer: Answer) => void, closed: () => void) {
    const options = permission.options ?? [];
    const denial = options.find(({ kind }) => kind === "reject_once") ?? { name: "Deny", kind: "reject_once" };
    const grants = options.filter(({ kind }) => !kind.startsWith("reject"));
    const answers: Answer[] = [{ deny: true }, ...grants.map(({ id }) => ({ option: id }))];
    this.panel = vscode.window.createWebviewPanel("docsync.request", "Request", vscode.ViewColumn.Beside, { enableScripts: true, localResourceRoots: [] });
    this.panel.webview.html = page(asker, permission, [denial, ...grants].map(labelOf));
    this.panel.onDidDispose(closed);
    this.panel.webview.onDidReceiveMessage((message: Message) => {
      this.hasFocus = message !== "blur";
      const answer = typeof message === "number" ? answers[message] : undefined;
      if (answer) answered(answer);
      if (message === "close") void this.close();
    });
  }

  reveal(): void {
    this.panel.reveal();
  }

  /** A page that goes while it has the focus leaves it nowhere, and the next keys would be lost. So it is passed on first. */
  async close(): Promise<void> {
    const { origin, hasFocus } = this;
    try {
      if (hasFocus && origin && !origin.document.isClosed) await vscode.window.showTextDocument(origin.document, origin.viewColumn);
      else if (hasFocus) await vscode.commands.executeCommand("workbench.action.focusPreviousGroup");
    } finally {
      this.panel.dispose();
    }
  }
}
