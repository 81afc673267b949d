// Typing in mid-answer, and then a reload of the page, a rename or a discard.
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { it } from "node:test";
import { clearInterval, setInterval } from "node:timers";
import { Document } from "./person.mjs";
import { answered, anyId, ask, endsAs, exchange, long, numbered, person, rig, run } from "./window.mjs";
import { until, write } from "./workbench.mjs";

const sentence = "A sentence.";

/** An answer that is under way. */
class Answer {
  sent = 0;

  constructor(doc, agent) {
    this.doc = doc;
    this.agent = agent;
  }

  /** Sends a line, and returns it. */
  next() {
    const line = numbered(++this.sent).at(-1);
    this.agent.write(line);
    return line;
  }

  /** Sends lines too often for VS Code's timer ever to make a backup. */
  flow(t) {
    this.timer = setInterval(() => this.next(), 300);
    t.after(() => clearInterval(this.timer));
  }

  async finish() {
    clearInterval(this.timer);
    const last = this.next();
    this.agent.end();
    await this.doc.committed(last);
  }

  /** The document's text with all that was sent, and this typing below it. */
  above(typing) {
    return exchange(answered(numbered(this.sent), `${typing}\n`));
  }
}

/** Starts an answer, and types the sentence below its first line. */
async function typeInMidAnswer(name) {
  const doc = await ask(name);
  const answer = new Answer(doc, await run());
  await doc.holds(answer.next());
  await person.type(sentence);
  await doc.holds(sentence);
  return { doc, answer };
}

async function typeOnPromptLine(text) {
  await person.press("Control+End", "ArrowUp", "ArrowUp", "End");
  await person.type(text);
}

/** The tab has the whole answer with this typing below it, and is saved. It takes a key, and saves that without a conflict. */
async function goesOn({ doc, answer }, typing) {
  await person.status("docsync: ready");
  await until(async () => !assert.equal(anyId(await doc.live()), doc.front + answer.above(typing)));
  await person.saved();
  await typeOnPromptLine("!");
  await endsAs(doc, answer.above(`${typing}!`));
  assert.equal((await doc.state()).kept, undefined);
  assert.ok(!(await doc.head()).includes(sentence));
}

async function renameInExplorer(doc, stem) {
  await person.command("File: Reveal Active File in Explorer View");
  await person.sees(".explorer-folders-view .monaco-list:focus .monaco-list-row.focused", doc.name);
  await person.press("F2");
  await rig.page.locator(".explorer-folders-view input:focus").waitFor();
  await person.type(`${stem}\n`);
  Object.assign(doc, { name: `${stem}.md`, path: join(rig.repo, `${stem}.md`) });
  await rig.page.locator(`.monaco-editor[data-uri$="/${doc.name}"]`).waitFor();
  await person.press("Control+b", "Control+1");
  await person.focused(doc.name);
}

export function survivalTests() {
  it("a reload in mid-answer, of which VS Code has no backup", async (t) => {
    const { doc, answer } = await typeInMidAnswer("reloaded.md");
    answer.flow(t);
    await person.type(" More.");
    await doc.holds("More.");
    await rig.reload(() => rig.deleteBackups()); // a slow machine may have left a pause
    await person.open(doc.name); // VS Code may not have stored its tabs either
    await doc.holds("More.");
    await answer.finish();
    await goesOn({ doc, answer }, `${sentence} More.`);
  });

  it("a reload during which the turn ends, and VS Code's backup of half the answer", long, async () => {
    const { doc, answer } = await typeInMidAnswer("ended.md");
    await until(() => rig.hasBackup(sentence));
    await rig.reload(() => answer.finish());
    await person.open(doc.name);
    await goesOn({ doc, answer }, sentence);
  });

  it("a reload that brings back a backup from just before the last save", long, async () => {
    const doc = await ask("outdated.md");
    await until(() => rig.hasBackup("Why?\n\n"));
    const backups = rig.backups().map((file) => [file, fs.readFileSync(file, "utf8")]).filter(([, content]) => content.includes(doc.front));
    const answer = new Answer(doc, await run());
    await doc.holds(answer.next());
    await person.type(sentence);
    await doc.holds(sentence);
    await rig.reload(() => {
      for (const [file, content] of backups) write(file, content);
    });
    await person.open(doc.name);
    await doc.holds(sentence);
    await answer.finish();
    await goesOn({ doc, answer }, sentence);
  });

  it("a reload during which other text takes its place, by way of the status bar and Recover", long, async () => {
    const { doc, answer } = await typeInMidAnswer("displaced.md");
    await rig.reload(async () => {
      await answer.finish();
      rig.deleteBackups();
      doc.write(doc.file().replace("\n<!-- /agent:exchange", "Typed elsewhere.\n<!-- /agent:exchange"));
    });
    await person.open(doc.name);
    await person.status("has kept typing");
    await person.command("docsync: Recover");
    await person.pick("", "and lost typing");
    await person.told("the typing that was kept");
    await person.command("Notifications: Clear All Notifications");
    await goesOn({ doc, answer }, `${sentence}\n\nTyped elsewhere.`);
  });

  it("a rename in the Explorer in mid-answer, and goes on at once", long, async (t) => {
    const { doc, answer } = await typeInMidAnswer("before.md");
    answer.flow(t);
    await renameInExplorer(doc, "after");
    await typeOnPromptLine(" More.");
    await doc.holds(answer.next());
    await answer.finish();
    await goesOn({ doc, answer }, `${sentence} More.`);
    assert.ok(!fs.existsSync(join(rig.repo, "before.md")));
  });

  it("a rename, a key and the turn's end that all come before the tab is attached again", long, async () => {
    const { doc, answer } = await typeInMidAnswer("early.md");
    const gate = join(rig.home, "gate");
    rig.install(`until [ -e "${gate}" ]; do sleep 0.1; done\nexec "${rig.program}" "$@"`);
    await renameInExplorer(doc, "late");
    await typeOnPromptLine(" More.");
    await answer.finish();
    fs.writeFileSync(gate, "");
    await goesOn({ doc, answer }, `${sentence} More.`);
  });

  it("a change to the file that VS Code missed, as it does while it starts", async () => {
    const doc = new Document(rig, "unwatched.md");
    doc.write(doc.front + exchange("\n"));
    rig.install(`sed -i "s/^# Notes$/# Notes, changed/" "${doc.path}"\nexec "${rig.program}" "$@"`);
    await person.open(doc.name);
    await person.sees(".view-lines", "Notes, changed");
    await person.status("docsync: ready");
    await person.press("Control+End");
    await person.type("!");
    await endsAs(doc, exchange("\n", "Notes, changed") + "!");
  });

  it("unless it was discarded, by a revert or by closing the tab unsaved", long, async () => {
    const reverted = await typeInMidAnswer("reverted.md");
    await person.command("File: Revert File");
    await until(async () => !(await reverted.doc.live()).includes(sentence));

    const closed = await typeInMidAnswer("closed.md");
    await person.press("Control+w");
    await rig.page.getByRole("button", { name: "Don't Save" }).click();
    await person.focused(reverted.doc.name);
    await reverted.doc.holds(reverted.answer.next());

    await rig.reload(() => Promise.all([reverted.answer.finish(), closed.answer.finish()]));
    for (const each of [reverted, closed]) {
      assert.equal((await each.doc.state()).kept, undefined);
      await person.open(each.doc.name);
      await rig.docsync("recover", each.doc.name);
      await goesOn(each, "");
    }
  });

  it("a crash of the page, whose old process on the server stays connected", long, async () => {
    const { doc, answer } = await typeInMidAnswer("crashed.md");
    await rig.crash();
    await person.open(doc.name);
    await answer.finish();
    await goesOn({ doc, answer }, sentence);
  });
}
