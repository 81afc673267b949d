// Takes screenshots of a long conversation, of streaming and of approvals: node test/screenshots.mjs FOLDER [dark|light]
import fs from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { Document, Person } from "./person.mjs";
import { Rig } from "./rig.mjs";
import { until, write } from "./workbench.mjs";

const [folder, theme = "dark"] = process.argv.slice(2);
const rig = new Rig();
const person = new Person(rig);

const earlierTurns = [
  ["Why is the build slow?", "slow build", "Three things add up:\n\n1. The **cache** is off in CI, so each run compiles everything.\n2. `go vet` runs twice, once from `make lint`.\n3. The tests run one package at a time."],
  ["Which of them costs most?", "the cache", "The cache. A cold build takes four minutes, and a warm one twenty seconds. Keying it on `go.sum` is enough, since Go checks the contents of each file itself."],
  ["Show me the step.", "the step", "```yaml\n- uses: actions/cache@v4\n  with:\n    path: ~/.cache/go-build\n```"],
  ["Does that hold for pull requests too?", "pull requests", "Yes. They read the cache of their base branch, and write one of their own."],
].map(([prompt, topic, answer]) => `❯ ${prompt}\n\n### Re: ${topic}\n\n${answer}\n\n`).join("");
const makefile = "all: lint test\n\nlint:\n\tgo vet ./...\n\ntest:\n\tgo vet ./...\n\tgo test -p 1 ./...\n";
const options = [
  { optionId: "yes", name: "Allow", kind: "allow_once" },
  { optionId: "always", name: "Always Allow", kind: "allow_always" },
  { optionId: "no", name: "Reject", kind: "reject_once" },
];

async function shoot(name) {
  await pause(1500); // for colours and animations
  await rig.page.screenshot({ path: join(folder, `vscode-${name}-${theme}.png`) });
}

async function showRequest(send, name, toolCall) {
  send({ options, toolCall: { toolCallId: name, ...toolCall } });
  await person.told("Review");
  if (name === "command") await shoot("notice");
  await person.press("Control+k", "a");
  const page = await until(() => person.review());
  await shoot(name);
  await page.getByText("Reject").click();
  await until(async () => !(await person.review()));
}

try {
  await rig.start({ viewport: { width: 1280, height: 800 }, theme: theme === "light" ? "Default Light Modern" : "Default Dark Modern" });
  write(join(rig.repo, ".git/docsync/config.toml"), 'agent = "relay"\nbyline = true\n');
  for (const name of ["planted", ".vscode"]) fs.rmSync(join(rig.repo, name), { recursive: true });
  write(join(rig.repo, "Makefile"), makefile);
  const doc = new Document(rig, "plan.md");
  doc.write(`${doc.front}# Build times\n\n<!-- agent:exchange -->\n${earlierTurns}<!-- agent:boundary:0a1b2c3d -->\n\n<!-- /agent:exchange -->\n`);
  await rig.git("add", ".");
  await rig.git("commit", "-m", "Add a plan");
  await person.open(doc.name);
  await person.status("docsync: ready");
  await person.press("Control+b", "Control+1", "Control+k", "Control+Enter");
  await person.sees(".explorer-folders-view", doc.name);
  await shoot("long");

  await person.type("Then take the second vet out, and check that it all still builds.");
  const [agent] = await Promise.all([rig.agent(), person.press("Control+Alt+Enter")]);
  const send = (message) => agent.write(JSON.stringify(message) + "\n");
  const say = (text) => send({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });
  say("### Re: the second vet\n\nThe `test` target repeats what `lint` has done. I will:\n\n1. Take `go vet` out of `test`.\n2. Drop `-p 1`, as no two packages share a file.\n3. Build from scratch.\n");
  await person.sees(".view-lines", "from scratch");
  await person.type("And can the tests run side by si");
  await shoot("streaming");

  const execute = (command) => ({ title: command, kind: "execute", rawInput: { command } });
  await showRequest(send, "command", execute("rm -rf build && make all"));
  await showRequest(send, "long-command", execute(`rm -rf build${Array.from({ length: 70 }, (_, n) => ` && make -C services/part-${n} all`).join("")}`));
  const edit = { type: "diff", path: join(rig.repo, "Makefile"), oldText: makefile, newText: makefile.replace("\tgo vet ./...\n\tgo test -p 1", "\tgo test") };
  await showRequest(send, "diff", { title: "Edit Makefile", kind: "edit", content: [edit] });

  fs.writeFileSync(edit.path, edit.newText);
  send({ sessionUpdate: "tool_call", toolCallId: "edit", title: "Edit Makefile", kind: "edit", status: "completed", content: [edit] });
  say("Done.\n");
  agent.end();
  await doc.committed("Done.");
  await shoot("answered");
  await person.command("docsync: Show the Turn's Changes");
  await person.sees(".view-lines", "-p 1");
  await shoot("changes");
} finally {
  await rig.stop();
}
