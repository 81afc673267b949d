// Keeps one document's layout up to date.

import type * as vscode from "vscode";
import { endsDraft, moveLayout } from "./layout";
import type { TextChange } from "./lines";
import type { Mirror } from "./mirror";
import type { Layout } from "./protocol";
import { isBlank } from "./workbench";

/** It is longer than the mirror's own pace, so that asking makes no more reports than there would be anyway. */
const askEveryMs = 250;

export class Outline {
  /** It is undefined until the daemon has first answered. */
  layout?: Layout;

  /** For each question that is not answered yet, the changes since it was asked. */
  private readonly unseen = new Set<TextChange[]>();
  private timer?: NodeJS.Timeout;

  constructor(private readonly document: vscode.TextDocument, private readonly mirror: Mirror, private readonly updated: () => void) {}

  changed(changes: readonly TextChange[]): void {
    if (changes.length === 0) return;
    if (this.layout) this.layout = changes.reduce(moveLayout, this.layout);
    for (const since of this.unseen) for (const change of changes) since.push(change);
    this.refreshSoon();
  }

  /** Reports whether the prompt ends on a line or above it. It is undefined if that is not known yet. */
  endsPrompt(line: number): boolean | undefined {
    return this.layout && endsDraft(this.layout, line, (below) => isBlank(this.document, below));
  }

  /** Asks the daemon now, and returns the best layout there is. */
  async refresh(): Promise<Layout | undefined> {
    const since: TextChange[] = [];
    try {
      const { seq, answer } = await this.mirror.whenReported((socket) => {
        this.unseen.add(since);
        return socket.call<Layout>("editor/layout", { path: this.document.fileName });
      });
      if (answer.seq === seq) this.layout = since.reduce(moveLayout, answer);
      else this.refreshSoon();
      this.updated();
    } catch {
      // The document is not open on the daemon. It is asked for again when it is.
    }
    this.unseen.delete(since);
    return this.layout;
  }

  private refreshSoon(): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      void this.refresh();
    }, askEveryMs);
  }
}
