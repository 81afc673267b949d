// Plays the conversation that the README shows, and takes its picture: node test/picture.mjs ../../docs/conversation.png
import fs from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { Document, Person } from "./person.mjs";
import { Rig } from "./rig.mjs";
import { write } from "./workbench.mjs";

const [picture] = process.argv.slice(2);
const rig = new Rig();
const person = new Person(rig);
const doc = new Document(rig, "plan.md");

const makefile = "all: lint test\n\nlint:\n\tgo vet ./...\n\ntest:\n\tgo vet ./...\n\tgo test -p 1 ./...\n";
const pipeline = "steps:\n  - setup: go\n    cache: false\n  - run: make\n";

function checklist(mark) {
  return `- [${mark}] Turn the cache on\n- [${mark}] Run vet once\n- [ ] Test packages side by side\n`;
}

/** Presses the run key, and has the agent make the edits and give the answer. */
async function turn(answer, edits = []) {
  const [agent] = await Promise.all([rig.agent(), person.press("Control+Alt+Enter")]);
  const send = (message) => agent.write(JSON.stringify(message) + "\n");
  for (const [name, oldText, newText] of edits) {
    const path = join(rig.repo, name);
    fs.writeFileSync(path, newText);
    const content = [{ type: "diff", path, oldText, newText }];
    send({ sessionUpdate: "tool_call", toolCallId: name, title: `Edit ${name}`, kind: "edit", status: "completed", content });
  }
  send({ sessionUpdate: "agent_message_chunk", content: { type: "text", text: answer } });
  agent.end();
  await doc.committed(answer.split("\n")[0]);
}

async function goToPrompt() {
  const { prompt_line: line } = await rig.docsync("read", doc.name);
  await person.press("Control+k", "Control+Enter");
  await person.status(`Ln ${line},`);
}

async function goToLineWith(text) {
  const line = (await doc.live()).split("\n").findIndex((words) => words.includes(text)) + 1;
  await person.press("Control+g");
  await person.pick(String(line), "");
  await person.focused(doc.name);
}

try {
  await rig.start({ viewport: { width: 1180, height: 670 } });
  const relay = JSON.stringify([process.execPath, join(import.meta.dirname, "relay-agent.mjs")]);
  write(join(rig.repo, ".git/docsync/config.toml"), `agent = "demo"\nbyline = true\n[agents.demo]\nkind = "acp"\ncommand = ${relay}\n`);
  for (const name of ["planted", ".vscode"]) fs.rmSync(join(rig.repo, name), { recursive: true });
  write(join(rig.repo, "Makefile"), makefile);
  write(join(rig.repo, "ci.yml"), pipeline);
  doc.write(`${doc.front}# Speed up the build\n\n<!-- agent:todo -->\n<!-- /agent:todo -->\n\n<!-- agent:exchange -->\n\n<!-- /agent:exchange -->\n`);
  await rig.git("add", ".");
  await rig.git("commit", "-m", "Add a plan");
  await person.open(doc.name);
  await person.status("docsync: ready");

  await goToPrompt();
  await person.type("Why is the build slow?");
  await turn("### Re: slow build\n\nCI has its cache off, and `go vet` runs twice.\n\nThe tests also run one package at a time.\n\n" +
    `<!-- patch:todo -->\n${checklist(" ")}<!-- /patch:todo -->\n`);

  await goToLineWith("runs twice");
  await person.press("End", "Enter", "Enter");
  await person.type("Fix these two. Leave the tests for now.");
  await turn(`### Re: cache and vet\n\nThe cache is on, and only \`lint\` runs vet.\n\n<!-- patch:todo -->\n${checklist("x")}<!-- /patch:todo -->\n`, [
    ["ci.yml", pipeline, pipeline.replace("false", "true")],
    ["Makefile", makefile, makefile.replace("\tgo vet ./...\n\tgo test", "\tgo test")],
  ]);

  await person.command("docsync: Show the Turn's Changes");
  await person.sees(".view-lines", "-p 1");
  await person.command("View: Move Editor into Right Group");
  await person.press("Control+1");
  await person.focused(doc.name);
  for (let step = 0; step < 3; step++) await person.command("Increase Editor Width");
  await goToPrompt();
  await person.type("Do any tests share a file?");
  await person.press("Control+Home", ...Array(5).fill("Control+ArrowDown")); // scrolls past the frontmatter
  await person.command("Notifications: Clear All Notifications");
  await pause(1500); // for colours and animations
  await rig.page.screenshot({ path: picture });
} finally {
  await rig.stop();
}
