// Read-only pages, for diffs and records.

import * as vscode from "vscode";

/** VS Code may ask for a page's text again when its tab comes back, so those of so many views are kept. */
const viewsKept = 8;

export class Pages implements vscode.TextDocumentContentProvider {
  static readonly scheme = "docsync";
  private readonly views: Map<string, string>[] = [];
  private count = 0;

  provideTextDocumentContent(uri: vscode.Uri): string | undefined {
    return this.views.find((texts) => texts.has(uri.query))?.get(uri.query);
  }

  /** Returns a function that makes the pages of one view. */
  newView(): (name: string, text: string) => vscode.Uri {
    const texts = new Map<string, string>();
    this.views.unshift(texts);
    this.views.splice(viewsKept);
    return (name, text) => {
      const query = String(++this.count);
      texts.set(query, text);
      return vscode.Uri.from({ scheme: Pages.scheme, path: `/${name}`, query });
    };
  }

  /** Opens beside the conversation, which must stay in view to take patches. */
  async show(name: string, text: string): Promise<void> {
    await vscode.window.showTextDocument(this.newView()(name, text), { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true, preview: true });
  }
}
