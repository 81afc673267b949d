import assert from "node:assert/strict";
import fs from "node:fs";
import { once } from "node:events";
import { join } from "node:path";
import { describe, it } from "node:test";
import { clearInterval, setInterval } from "node:timers";
import { WebSocketServer } from "ws";
import { Document } from "./person.mjs";
import { visibleText } from "./screen.mjs";
import { survivalTests } from "./survival.mjs";
import { answered, anyId, ask, endsAs, exchange, long, numbered, person, rig, run, runWithRelay, typeDuring, useWindow } from "./window.mjs";
import { missing, until } from "./workbench.mjs";

const absent = missing.length > 0 && `needs ${missing.join(" and ")}: run ./check`;
assert.ok(!absent || process.env.CI !== "true", absent);

describe("in VS Code", { skip: absent }, () => {
  useWindow();

  it("says once that the program is missing, and never runs the one that the workspace names", async () => {
    rig.install(null);
    for (const name of ["first.md", "second.md"]) {
      new Document(rig, name).write("# Plain\n");
      await person.open(name);
      await person.told('docsync: the program "docsync" was not found. Install docsync');
    }
    assert.equal((await person.notifications()).length, 1);
    assert.ok(!fs.existsSync(join(rig.repo, "planted.ran")));
  });

  it("has Run and Stop in the title bar, and Run opens a fresh line too", async () => {
    const doc = await ask("plan.md", { text: exchange("\n", "Build times"), prompt: "Why is the build slow?" });
    const button = (name) => rig.page.locator(`.editor-actions [aria-label^="${name}"]`);
    const [agent] = await Promise.all([rig.agent(), button("Run a Turn").click()]);
    agent.resume().write("### Re: slow build\n\nThree things add up:\n\n1. The **cache** is off in CI, so each run compiles everything.\n2. `go vet` runs twice, once from `make lint`.\n");
    await person.sees(".view-lines", "runs twice");
    await person.type("And can the tests run side by si");
    await doc.holds("-->\n\nAnd can the tests run side by si\n");
    await person.status("docsync: demo is answering");
    await button("Cancel the Turn").click();
    await until(() => agent.destroyed);
    await button("Cancel the Turn").waitFor({ state: "detached" });
  });

  it("sends the text of the key's moment when the daemon comes later, and leaves no line in mid-prompt", async () => {
    const gate = join(rig.home, "late-daemon");
    rig.install(`until [ -e "${gate}" ]; do sleep 0.1; done\nexec "${rig.program}" "$@"`);
    const [atEnd, inMiddle] = ["at-end.md", "in-middle.md"].map((name) => new Document(rig, name));
    for (const [doc, prompt, typing] of [[atEnd, "Why?\n", "Zebra"], [inMiddle, "Why?\nSay.\n", ""]]) {
      fs.rmSync(gate, { force: true });
      doc.write(doc.front + exchange(prompt));
      await person.open(doc.name);
      await person.press("Control+Home", ...Array(8).fill("ArrowDown"), "Control+Alt+Enter");
      await person.type(typing);
      const agent = rig.agent();
      fs.writeFileSync(gate, "");
      (await agent).end("### Re: why\n\nBecause.\n");
      await doc.committed("Because.");
      assert.doesNotMatch(await doc.head(), /Zebra/);
    }
    assert.equal(anyId(await atEnd.live()), atEnd.front + exchange(answered(["Because.\n"], "\nZebra\n")));
    assert.match(await inMiddle.live(), /❯ Why\?\n❯ Say\.\n\n### Re/);
  });

  it("queues a prompt from the blank line below it, and keeps what is typed on that line apart", async () => {
    const doc = await ask("queued.md");
    const first = await run();
    await doc.holds("### Re: why");
    await person.type("Second?\n");
    await person.press("Control+Alt+Enter");
    await person.type("Zebra");
    await person.status("1 queued");
    await doc.holds("Zebra");
    const second = rig.agent();
    first.end("Because.\n");
    (await second).end("### Re: second\n\nTwo.\n");
    await doc.committed("❯ Second?\n\n### Re: second");
    assert.doesNotMatch(await doc.head(), /Zebra/);
    assert.match(await doc.live(), /Two\.\n\n<!-- agent:boundary:\w+ -->\n+Zebra\n/);
  });

  it("shows that the last turn failed, with its remedy, until the next one", async () => {
    const doc = await ask("failed.md");
    const [silent] = await Promise.all([rig.agent(), person.press("Control+Alt+Enter")]);
    silent.end();
    await until(async () => (await person.notifications()).length > 0);
    await person.command("Notifications: Clear All Notifications");
    await rig.page.locator(".statusbar-item", { hasText: "docsync: the last turn failed" }).click();
    const [agent] = await Promise.all([rig.agent(), rig.page.getByRole("button", { name: "Run Again" }).click()]);
    agent.end("### Re: why\n\nBecause.\n");
    await doc.committed("Because.");
    await person.status("docsync: ready");
  });

  it("goes to the prompt line and opens a fresh one while a patch is on its way", long, async () => {
    const doc = await ask("moving.md");
    const [agent, lines] = [await run(), numbered(3000)];
    await doc.holds("### Re: why");
    let sent = 0;
    const stream = setInterval(() => agent.write(lines[sent++] ?? ""), 40);
    try {
      for (const n of [1, 2, 3]) {
        await person.command("docsync: Go to the Prompt Line");
        await person.focused(doc.name);
        const seen = sent;
        await doc.holds(`Line ${seen + 25} `);
        await person.type(`Q${n}?`);
        await person.command("docsync: Run a Turn");
        await person.status(`${n} queued`);
      }
    } finally {
      clearInterval(stream);
    }
    await doc.holds(lines[sent - 1]);
    const text = await doc.live();
    await rig.docsync("cancel", doc.name);
    assert.ok(text.includes(lines.slice(0, sent).join("")), text);
    assert.match(text, /\nQ1\?\n\n+Q2\?\n\n+Q3\?\n\n/);
    await until(async () => (await doc.state()).state === "idle");
  });

  it("takes back only the agent's own changes by a button in the diff view", async () => {
    const doc = await ask("edits.md");
    const agent = await runWithRelay();
    const [its, mine] = ["its.txt", "mine.txt"].map((name) => join(rig.repo, name));
    for (const path of [its, mine]) fs.writeFileSync(path, "New.\n");
    const updates = [
      { sessionUpdate: "tool_call", toolCallId: "1", title: "Write", kind: "edit", status: "completed", content: [{ type: "diff", path: its, newText: "New.\n" }] },
      { sessionUpdate: "agent_message_chunk", content: { type: "text", text: "Done.\n" } },
    ];
    agent.end(updates.map((update) => JSON.stringify(update) + "\n").join(""));
    await doc.committed("Done.");
    await rig.page.locator(".statusbar-item", { hasText: "2 files changed" }).click();
    await rig.page.locator('.editor-actions [aria-label^="Undo the Turn"]').click();
    await rig.page.getByRole("button", { name: "Undo the Agent's Own" }).click();
    await person.told("took back the changes to 1 file");
    assert.deepEqual([its, mine].map(fs.existsSync), [false, true]);
  });

  it("warns of a file that an undo exposes to git, and of one with unsaved text", async () => {
    const [secret, code, rules] = [".env", "dirty.txt", ".gitignore"].map((name) => join(rig.repo, name));
    for (const path of [secret, code]) fs.writeFileSync(path, "Old.\n");
    await person.open("dirty.txt");
    await person.type("Mine. ");
    const doc = await ask("exposed.md");
    const agent = await run();
    await doc.holds("### Re: why");
    fs.writeFileSync(rules, ".env\n");
    fs.writeFileSync(code, "New.\n");
    agent.end("Done.\n");
    await doc.committed("Done.");
    await person.command("docsync: Undo the Turn's Changes");
    await rig.page.getByRole("button", { name: "Undo All" }).click();
    await person.told('git no longer ignores ".env"');
    await person.told("under your unsaved text: dirty.txt");
    await person.open("dirty.txt");
    await person.command("File: Revert File");
    await person.saved();
  });

  for (const name of ["steady.md", "autosave.md"]) {
    it(`finishes a stream while typing never pauses, in ${name}`, name === "autosave.md" ? {} : long, async (t) => {
      const doc = await ask(name);
      const [agent, lines] = [await run(), numbered(200)];
      await doc.holds("### Re: why");
      let [typed, done] = ["", false];
      const finished = doc.committed("Line 200");
      finished.catch(() => undefined).then(() => (done = true));
      for (let i = 1; !done; i++) {
        const key = i % 60 ? "abcdefg"[i % 7] : "\n";
        typed += key;
        // No edit can land between keys that are closer than a round trip to the window, so a slow machine gets a slower typist.
        await person.type(key, 25 * 1.1 ** Math.max(0, i - 100));
        if (lines.length > 0) agent[lines.length > 4 ? "write" : "end"](lines.splice(0, 4).join(""));
      }
      await finished;
      t.diagnostic(`committed after ${typed.length} keys; the first 100 were 25 ms apart`);
      await person.type(".");
      await endsAs(doc, exchange(answered(numbered(200), typed + ".\n")));
    });
  }

  it("merges a change that was made under unsaved text while no daemon ran", async () => {
    const doc = await ask("unseen.md");
    await until(async () => (await rig.docsync("read", doc.name)).text.includes("Why?"));
    const { pid } = await rig.docsync("endpoint");
    process.kill(pid, "SIGSTOP");
    doc.write(doc.file().replace("# Notes", "# Notes from an agent"));
    process.kill(pid, "SIGKILL");
    await until(() => /from an agent[^]*Why\?/.test(doc.file()));
    await person.saved();
  });

  async function switchAway(doc) {
    const other = new Document(rig, `other-${doc.name.replace(".md", "")}-tab.md`);
    other.write("Another file.\n");
    await person.open(other.name);
    return other;
  }

  it("finishes in the file while an unmodified tab is hidden, and keeps the cursor's place", async () => {
    const doc = await ask("hidden.md");
    const [agent, lines] = [await run(), numbered(200)];
    agent.write(lines.splice(0, 20).join(""));
    await doc.holds("Line 20");
    const other = await switchAway(doc);
    await typeDuring("Elsewhere. ", agent, lines);
    agent.end(lines.join(""));
    await doc.committed("Line 200");
    await person.save();
    assert.equal(other.file(), "Elsewhere. Another file.\n");
    assert.equal((await rig.docsync("status", other.name)).documents[0].editor, false);
    await person.open(doc.name);
    await person.status("docsync: ready");
    await person.type("back");
    await endsAs(doc, exchange(answered(numbered(200), "back\n")));
  });

  it("streams past an open completion menu", long, async () => {
    const doc = await ask("menu.md", { text: exchange("\n", "Zebrafish zebrawood") });
    const agent = await run();
    await doc.holds("### Re: why");
    await person.type("zebr");
    await person.press("Control+Space");
    await person.sees(".suggest-widget.visible", "zebrawood");
    agent.end(numbered(200).join(""));
    await doc.committed("Line 200");
    await person.type("aw");
    await person.press("Control+Space");
    await person.sees(".suggest-widget.visible .focused", "zebrawood");
    await person.press("Tab");
    await endsAs(doc, exchange(answered(numbered(200), "zebrawood\n"), "Zebrafish zebrawood"));
  });

  it("streams past a word that an input method is composing", async () => {
    const doc = await ask("compose.md");
    const agent = await run();
    await doc.holds("### Re: why");
    const input = await rig.page.context().newCDPSession(rig.page);
    const lines = numbered(3);
    for (const [i, text] of ["に", "にほ", "にほん"].entries()) {
      await input.send("Input.imeSetComposition", { text, selectionStart: text.length, selectionEnd: text.length });
      agent.write(lines[i]);
      await doc.holds(lines[i]);
    }
    await input.send("Input.insertText", { text: "日本" });
    agent.end();
    await doc.committed("Line 3");
    await endsAs(doc, exchange(answered(lines, "日本\n")));
  });

  it("saves without trimming a space that was just typed", async () => {
    const doc = await ask("trim.md");
    const agent = await run();
    await doc.holds("### Re: why");
    await person.type("half ");
    agent.end("Because.\n");
    await doc.committed("Because.");
    assert.match(doc.file(), /\nhalf \n/);
    await person.type("done");
    await endsAs(doc, exchange(answered(["Because.\n"], "half done\n")));
  });

  for (const modified of [false, true]) {
    it(`takes in a formatter's change to the file under ${modified ? "a modified" : "an unmodified"} buffer in mid-turn`, modified ? {} : long, async () => {
      const doc = await ask(`changed-${modified}.md`, { text: exchange("\n", "Notes\n\n* one\n* two") });
      const agent = await run();
      if (modified) {
        agent.write("First.\n");
        await doc.holds("First.");
        await person.type("mine");
      }
      doc.write(doc.file().replaceAll("* ", "- "));
      await person.sees(".view-lines", "- two");
      agent.end("Second.\n");
      await doc.committed("Second.");
      await person.type("!");
      const body = modified ? answered(["First.\nSecond.\n"], "mine!\n") : answered(["Second.\n"], "!\n");
      await endsAs(doc, exchange(body, "Notes\n\n- one\n- two"));
    });
  }

  it("tells a stale save from an undo, and recovers by a button", async () => {
    const doc = await ask("stale.md");
    const agent = await run();
    const old = doc.front + exchange("Why?\n\n");
    agent.end("Because.\n");
    await doc.committed("Because.");
    await person.saved();
    doc.write(old);
    await until(async () => !(await person.texts(".view-lines")).join().includes("Because."));
    await person.press("Control+Alt+Enter");
    await person.told("“Put It Back” puts");
    await rig.page.getByRole("button", { name: "Put It Back" }).click();
    await person.sees(".view-lines", "Because.");
    await until(() => doc.file().includes("Because."));
  });

  it("has commands to show the diff, to commit and to go to the prompt line", async () => {
    const doc = await ask("made.md", { prompt: "Why?" });
    await person.command("docsync: Show the Diff");
    await person.sees(".view-lines", "+Why?");
    await person.command("docsync: Commit");
    await until(doc.head);
    await person.press("Control+Home", "Control+k", "Control+Enter");
    await person.status("Ln 10, Col 1");
    await person.type("More.");
    await doc.holds("Why?\nMore.\n<!-- /agent:exchange");
  });

  it("shows a request as text, also once its tab is closed, and lets no typing on its page answer", async () => {
    const doc = await ask("approve.md");
    await person.command("docsync: Run with Agent");
    await person.sees(".quick-input-title", "Run with Agent");
    await person.pick("asker");
    await person.told("asks: Clean [the cache](command:noop)");
    await person.status("waiting for your approval: Clean");
    await person.saved();
    await person.press("Control+k", "a");
    await (await until(() => person.review())).locator("pre:focus").waitFor();
    await person.press("Escape");
    await until(async () => !(await person.review()));
    await person.focused(doc.name);
    await person.press("Control+w");
    await until(async () => !(await doc.state()).editor);

    await rig.page.getByRole("link", { name: "Review" }).click();
    const page = await until(() => person.review());
    assert.deepEqual(await page.locator("button").allInnerTexts(), ["Do not (deny)", "Deny (allow once)"]);
    assert.match(await page.locator("pre:focus").innerText(), /make clean <b>/);
    await person.type("y \n");
    await person.press("ArrowRight", "ArrowRight", "Space", "Enter");
    await person.press("ArrowRight", "Enter");
    await doc.committed("I was told");
    assert.match(await doc.head(), /I was told no\./);
    await until(async () => (await person.texts(".tab, .notification-list-item-message")).length === 0);
  });

  it("says that a request is longer than its page, until keys have scrolled to its end", async () => {
    const doc = await ask("longer.md");
    const agent = await runWithRelay();
    const command = `rm -rf build${" && make part".repeat(150)} && make last`;
    const options = [{ optionId: "yes", name: "Allow", kind: "allow_once" }];
    agent.write(JSON.stringify({ options, toolCall: { toolCallId: "1", title: command, kind: "execute", rawInput: { command } } }) + "\n");
    await person.told("asks: rm -rf build");
    await person.press("Control+k", "a");
    const page = await until(() => person.review());
    await page.locator("pre:focus").waitFor();
    const shown = await until(async () => /^[^]*There is more below/.exec(await page.evaluate(visibleText)));
    assert.equal(shown[0].match(/rm -rf build/g).length, 1);
    assert.doesNotMatch(shown[0], /last/);
    await until(async () => {
      await person.press("PageDown");
      return /last\s*Click/.test(await page.evaluate(visibleText));
    });
    await rig.docsync("cancel", doc.name);
    await until(async () => !(await person.review()));
  });

  it("folds a turn whose answer has a heading, beside VS Code's own folds for Markdown", long, async () => {
    const turns = "❯ Why?\n\n### Re: why\n\n## Apples\n\nPears.\n\n<!-- agent:boundary:0a1b2c3d -->\n\n";
    await ask("folds.md", { text: exchange(turns, "Notes\n## Aside\nMine.\n## Talk"), prompt: "" });
    const loses = (text, ...keys) => until(async () => {
      await person.press(...keys);
      return !(await person.texts(".view-lines")).join().includes(text);
    });
    await person.press("Control+Home", ...Array(6).fill("ArrowDown"));
    await until(async () => (await rig.page.locator(".margin .codicon-folding-expanded").count()) >= 4);
    await loses("Mine.", "Control+Shift+BracketLeft");
    await loses("Pears.", "Control+k", "Control+8");
    await person.sees(".view-lines", "Why?");
  });

  it("offers paths as soon as an @ is typed, and leaves Enter alone after an address", async () => {
    fs.writeFileSync(join(rig.repo, "quokka.txt"), "Code.\n");
    const doc = await ask("paths.md", { prompt: "Tell me@quokka\nof @quok" });
    await person.sees(".suggest-widget.visible .focused", "quokka.txt");
    await person.press("Tab");
    await doc.holds("Tell me@quokka\nof @quokka.txt\n");
  });

  it("shows an agent's plan, tool, notice and usage as text, takes no key for it, and then shows the cost", async (t) => {
    const config = join(rig.repo, ".git/docsync/config.toml");
    fs.writeFileSync(config, "byline = true\n");
    t.after(() => fs.rmSync(config));
    const doc = await ask("work.md");
    await person.command("docsync: Show the Turn's Record");
    await person.told("docsync: this document has had no turn");
    await rig.page.locator(".notification-list-item.expanded").getByRole("button", { name: "OK" }).click(); // so it was not cut off
    await person.focused(doc.name);
    const agent = await runWithRelay();
    await person.focused(doc.name);
    await person.saved();
    const update = (sessionUpdate, fields) => agent.write(JSON.stringify({ sessionUpdate, ...fields }) + "\n");
    const step = (content, status) => ({ content, status, priority: "high" });
    const [progress, notice] = ["work", "notice"].map((id) => `.statusbar-item[id$="docsync.${id}"]`);

    update("tool_call", { toolCallId: "1", title: "$(bug)", kind: "read" });
    await person.status("relay: $(bug)");
    await person.type("one ");
    update("notice", { severity: "warning", title: "$(zap) **Retry**" });
    await person.sees(notice, "$(zap) **Retry**");
    await person.type("two ");
    update("usage_update", { used: 50, size: 200, cost: { amount: 0.25, currency: "USD" } });
    update("plan", { entries: [step("**Read** [it](command:noop)", "completed"), step("$(x)", "in_progress")] });
    await person.sees(progress, "step 2 of 2: $(x), context 25%");
    await person.type("three");
    await doc.holds("three");
    await person.hovers(progress, "[x] **Read** [it](command:noop)\n[>] $(x)");

    update("agent_message_chunk", { content: { type: "text", text: "### Re: why\n\nBecause.\n" } });
    agent.end();
    await doc.committed("Because.");
    await person.sees(progress, "context 25%, cost 0.25 USD");
    assert.deepEqual(await person.texts(notice), []);
    await person.type("!");
    const [byline] = /\n_relay · .*_\n/.exec(await doc.head());
    await endsAs(doc, exchange(answered(["Because.\n", byline], "\none two three!\n")));
    await rig.page.locator(progress).click();
    await person.sees(".view-lines", "usage: context 25%");
  });

  it("takes a click on the status bar that crosses an agent's report", async () => {
    const doc = await ask("click.md");
    const agent = await runWithRelay();
    const update = (sessionUpdate, fields) => agent.write(JSON.stringify({ sessionUpdate, ...fields }) + "\n");
    update("usage_update", { used: 50, size: 200 });
    await person.status("context 25%");
    // The window is kept busy, so that it clicks before it hears of the report.
    await rig.page.exposeFunction("report", () => update("usage_update", { used: 100, size: 200 }));
    await rig.page.locator('.statusbar-item[id$="docsync.work"] a').evaluate((item) => {
      globalThis.report();
      for (const end = Date.now() + 1000; Date.now() < end; );
      item.click();
    });
    await person.sees(".tab", "turn.txt");
    update("agent_message_chunk", { content: { type: "text", text: "### Re: why\n\nBecause.\n" } });
    agent.end();
    await doc.committed("Because.");
  });

  it("refuses fullContent and a stale patch, reports a key as one line, and says what landed after a reconnect", async (t) => {
    const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
    t.after(() => {
      for (const client of server.clients) client.terminate();
      server.close();
    });
    await once(server, "listening");
    const heard = [];
    const send = (message) => [...server.clients][0].send(JSON.stringify({ jsonrpc: "2.0", ...message }));
    const next = (method) => until(() => heard.some((m) => m.method === method) && heard.splice(heard.findIndex((m) => m.method === method), 1)[0]);
    server.on("connection", (client) => client.on("message", (data) => {
      const message = JSON.parse(data);
      heard.push(message);
      if (message.method && message.id) send({ id: message.id, result: { protocol: 1, role: "owner" } });
    }));
    rig.install(`echo '{"url": "ws://127.0.0.1:${server.address().port}", "token": ""}'`);
    const doc = new Document(rig, "large.md");
    const text = numbered(30_000).join("");
    doc.write(text);
    await person.open(doc.name);
    const { seq } = (await next("editor/open")).params;

    const edits = [{ line: 0, delete: 0, text: "patched\n" }];
    const patch = (id, base, more) => send({ method: "editor/patch", params: { path: doc.path, patch: id, base, edits, ...more } });
    patch("whole", seq, { nested: [{ FULL_content: null }] });
    assert.equal((await next("editor/refused")).params.patch, "whole");
    await person.told("a whole-document write was refused");
    send({ id: "save", method: "editor/save", params: { path: doc.path, fullContent: "gone" } });
    assert.equal((await next(undefined)).error.data.code, "full_content_ipc_disabled");

    await person.type("x");
    assert.deepEqual((await next("editor/change")).params.changes, [{ start: 0, end: 1, lines: ["xLine 1 of the answer: 答え 🌱"] }]);
    patch("old", seq);
    assert.equal((await next("editor/refused")).params.reason, "stale");
    patch("good", seq + 1);
    assert.equal((await next("editor/change")).params.patch, "good");
    [...server.clients][0].terminate();
    const { last, lines } = (await next("editor/open")).params;
    assert.equal(last, "good");
    assert.ok(lines.join("\n") === `patched\nx${text}`);
  });

  describe("typing survives", survivalTests);
});
