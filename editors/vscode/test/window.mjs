// The one window that all the tests share, since it is slow to start, and the steps that most of them take in it.
import assert from "node:assert/strict";
import { after, afterEach, before } from "node:test";
import { Document, Person } from "./person.mjs";
import { Rig } from "./rig.mjs";
import { until } from "./workbench.mjs";

export const numbered = (count) => Array.from({ length: count }, (_, i) => `Line ${i + 1} of the answer: 答え 🌱\n`);
export const exchange = (body, title = "Notes") => `# ${title}\n\n<!-- agent:exchange -->\n${body}<!-- /agent:exchange -->\n`;
export const answered = (lines, below = "\n") => `❯ Why?\n\n### Re: why\n\n${lines.join("")}\n<!-- agent:boundary:ID -->\n${below}`;
export const anyId = (text) => text.replace(/boundary:[0-9a-f]{8}/, "boundary:ID");

export let rig, person;

/** The options of a test that only `./check --long` runs. */
export const long = { skip: !process.env.LONG && "only with --long" };

/** Starts the window for a suite, and closes its tabs after each test. */
export function useWindow() {
  before(async () => {
    rig = new Rig();
    person = new Person(rig);
    await rig.start();
  });
  after(() => rig.stop());
  afterEach(async (t) => {
    if (!t.passed) t.diagnostic(await evidence());
    rig.install();
    await person.press("Escape");
    if (await person.modified()) await person.command("File: Revert File");
    if ((await person.notifications()).length > 0) await person.command("Notifications: Clear All Notifications");
    await person.press("Control+k", "Control+w");
    await until(async () => (await person.texts(".tab")).length === 0);
  });
}

/** What the window shows and what the daemon last logged, for a test that has failed. */
async function evidence() {
  const shown = await person.texts(".tab, .view-lines, .statusbar-item, .notification-list-item-message, .monaco-dialog-box");
  return [...shown, ...(await rig.log()).slice(-20)].join("\n");
}

/** Opens a new conversation, and leaves "Why?" typed and unsaved, with the cursor on the line below. */
export async function ask(name, { eol = "\n", text = exchange("\n"), prompt = "Why?\n" } = {}) {
  const doc = new Document(rig, name);
  doc.write((doc.front + text).replaceAll("\n", eol));
  await person.open(name);
  await person.status("docsync: ready");
  await person.press("Control+End", "ArrowUp", "ArrowUp");
  await person.type(prompt);
  return doc;
}

export async function run() {
  const [agent] = await Promise.all([rig.agent(), person.press("Control+Alt+Enter")]);
  await person.saved();
  agent.write("### Re: why\n\n");
  return agent;
}

/** Returns the agent that takes the Agent Client Protocol's messages, a line each. */
export async function runWithRelay() {
  await person.command("docsync: Run with Agent");
  await person.sees(".quick-input-title", "Run with Agent");
  const [agent] = await Promise.all([rig.agent(), person.pick("relay")]);
  return agent;
}

/** Types, and sends one of the lines after each character. */
export async function typeDuring(text, output, lines) {
  for (const character of text) {
    await person.type(character);
    output.write(lines.shift() ?? "");
  }
}

/** The person's next save goes through, and leaves this text in both the file and the daemon. */
export async function endsAs(doc, body, eol = "\n") {
  await person.save();
  const want = (doc.front + body).replaceAll("\n", eol);
  await until(() => !assert.equal(anyId(doc.file()), want));
  assert.equal(anyId(await doc.live()), want);
  assert.deepEqual(await person.notifications(), []);
}
