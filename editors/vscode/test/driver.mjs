// VS Code's driver for editors/scenarios. Each line of its input is [method, ...arguments], and gets one line back.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as pause } from "node:timers/promises";
import { Person } from "./person.mjs";
import * as screen from "./screen.mjs";
import { until, Workbench } from "./workbench.mjs";

const keys = {
  undo: ["Control+z"],
  redo: ["Control+y"],
  save: ["Control+s"],
  "scroll-up": ["Alt+PageUp", "Alt+PageUp"],
  fold: ["Control+Shift+BracketLeft"],
  complete: ["Control+Space"],
};
/** A command has keys, or a title in the palette. */
const commands = {
  run: ["Control+Alt+Enter"],
  interrupt: ["Control+Shift+Alt+Enter"],
  cancel: ["Control+Escape"],
  approve: ["Control+k", "a"],
  next: ["Control+Alt+PageDown"],
  previous: ["Control+Alt+PageUp"],
  new: "New Conversation",
  retry: "Retry the Last Turn",
  ask: "Ask About the Selection",
  changes: "Show the Turn's Changes",
  undo: "Undo the Turn's Changes",
  redo: "Redo the Turn's Changes",
  list: "Open a Conversation",
  compact: "Compact the Conversation",
  fork: "Fork the Conversation",
};
const statusItems = '.statusbar-item[id*="docsync."]';
const buttons = ".notification-toast .monaco-button";

const bench = new Workbench();
const person = new Person(bench);
let ask;

/** Returns the choices on offer, as elements to click. */
async function choices() {
  const rows = [".quick-input-list .monaco-list-row:visible", ".suggest-widget.visible .monaco-list-row .label-name"].map((selector) => bench.page.locator(selector));
  for (const offer of [(await person.review())?.locator("button"), ...rows]) {
    if (await offer?.count()) return offer;
  }
  return bench.page.locator(buttons);
}

async function drawing(line) {
  const drawn = await bench.page.evaluate(screen.drawing, line);
  assert.ok(drawn, `line ${line} is not in view`);
  return drawn;
}

const methods = {
  async start(home, repo, env) {
    Object.assign(bench, { home, repo, env: Object.fromEntries(env.map((pair) => pair.split(/=(.*)/s, 2))) });
    const server = createServer().listen(0, "127.0.0.1");
    await once(server, "listening");
    const connected = once(server, "connection");
    await bench.launch({ more: { EYES_PORT: server.address().port }, builtIn: [join(import.meta.dirname, "eyes")] });
    const [eyes] = await connected;
    const answers = createInterface(eyes.setNoDelay().on("error", () => undefined))[Symbol.asyncIterator]();
    ask = async (...question) => {
      eyes.write(JSON.stringify(question) + "\n");
      return JSON.parse((await answers.next()).value);
    };
    await bench.page.evaluate(screen.listen);
  },
  async reset() {
    await ask("reset");
    await bench.page.evaluate(screen.forget);
  },
  open: (path) => person.open(path),

  type: (text) => person.type(text),
  press: (key) => (key === "reload" ? person.command("File: Revert File") : person.press(...keys[key])),
  async goTo(line) {
    await person.press("Control+g");
    await bench.page.locator(".quick-input-box input:focus").waitFor();
    await bench.page.keyboard.insertText(`${line + 1}:9999`);
    await person.pick("", `${line + 1}`);
    await until(async () => (await ask("cursor")).line === line);
  },
  async select(first, last) {
    await methods.goTo(first);
    await person.press(...Array(last - first + 1).fill("Control+l"));
  },
  async do(name, argument) {
    // A key works only once the extension has set its context, which a person's eyes would wait for.
    if (name === "approve") await person.sees(".notification-list-item-message", "Review");
    await ask("cursor");
    if (Array.isArray(commands[name])) return person.press(...commands[name]);
    await person.command(`docsync: ${commands[name]}`);
    if (!argument) return;
    await person.sees(".quick-input-title", commands[name]);
    await person.pick(argument, "");
  },
  async choose(label) {
    await (await choices()).filter({ hasText: label }).first().click();
  },
  agree: (yes) => bench.page.locator(buttons).nth(yes ? 0 : -1).click(),

  async text(path) {
    const text = await ask("text", path);
    assert.notEqual(text, null, `${path} is not open`);
    return text;
  },
  cursor: () => ask("cursor"),
  async screen() {
    const texts = [bench.page, await person.review()].map((frame) => frame?.evaluate(screen.visibleText));
    return (await Promise.all(texts)).join("\n");
  },
  status: async () => (await person.texts(statusItems)).join(" "),
  messages: () => bench.page.evaluate(screen.told),
  offered: async () => (await (await choices()).allInnerTexts()).map((label) => label.replaceAll("\u200b", "").trim()),
  hint: async () => (await drawing((await ask("cursor")).line)).hint,
  async look(line) {
    const { backgrounds, opacity } = await drawing(line);
    return `${backgrounds} ${opacity}`;
  },
};

for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => bench.close().finally(() => process.exit(1)));
for await (const line of createInterface(process.stdin)) {
  const [name, ...parameters] = JSON.parse(line);
  const giveUp = pause(name === "start" ? 180_000 : 70_000).then(() => assert.fail("the editor does not answer"));
  const reply = await Promise.race([methods[name](...parameters), giveUp]).then((result) => ({ result }), (error) => ({ error: `${name}: ${error.message}` }));
  process.stdout.write(JSON.stringify(reply) + "\n");
}
await bench.close();
process.exit();
