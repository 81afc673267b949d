// A workbench on a repository of its own, with its daemon and scripted agents.
import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { exec, project, until, Workbench, write } from "./workbench.mjs";

export class Rig extends Workbench {
  home = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "docsync-")));
  repo = join(this.home, "notes");
  program = process.env.DOCSYNC ?? join(this.home, "docsync");
  env = { HOME: this.home, PATH: [join(this.home, "bin"), process.env.PATH].join(delimiter), GIT_CONFIG_NOSYSTEM: "1", LANG: "C.UTF-8" };
  agents = createServer();

  async start(options) {
    for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => this.stop().finally(() => process.exit(1)));
    if (!process.env.DOCSYNC) await exec("go", ["build", "-o", this.program, "./cmd/docsync"], { cwd: project });
    await once(this.agents.listen(0, "127.0.0.1"), "listening");

    const command = (name) => JSON.stringify([process.execPath, join(import.meta.dirname, name)]);
    // A byline has the time in it, and these tests compare whole texts.
    write(join(this.home, ".config/docsync/config.toml"), `agent = "demo"
      byline = false
      [agents.demo]\ncommand = ${command("command-agent.mjs")}
      [agents.relay]\nkind = "acp"\ncommand = ${command("relay-agent.mjs")}
      [agents.asker]\nkind = "acp"\ncommand = ${command("acp-agent.mjs")}\n`);
    write(join(this.home, ".gitconfig"), "[user]\nname = test\nemail = test@example.invalid\n");
    write(join(this.repo, "planted"), `#!/bin/sh\ntouch "$0.ran"\n`, 0o755);
    write(join(this.repo, ".vscode/settings.json"), JSON.stringify({ "docsync.path": join(this.repo, "planted") }));
    this.install();
    await this.git("init");
    await this.git("commit", "--allow-empty", "-m", "Start");
    await this.docsync("endpoint");

    // Only the editor has AGENT_PORT, so an agent can answer only if the extension passes its environment on.
    await this.launch({ more: { AGENT_PORT: this.agents.address().port }, viewport: { width: 860, height: 480 }, ...options });
    await this.page.locator(".explorer-folders-view").getByText("planted").waitFor({ timeout: 120_000 });
    await this.page.keyboard.press("Control+b");
  }

  async stop() {
    await this.close();
    this.agents.close();
    if (fs.existsSync(this.repo)) await this.docsync("stop");
    fs.rmSync(this.home, { recursive: true, maxRetries: 5 });
  }

  /** Puts a program on the editor's PATH as docsync: the real one, a script, or with null none. */
  install(script = `exec "${this.program}" "$@"`) {
    const file = join(this.home, "bin/docsync");
    fs.rmSync(file, { force: true });
    if (script) write(file, `#!/bin/sh\n${script}\n`, 0o755);
  }

  async docsync(...args) {
    const { stdout } = await exec(this.program, [...args, "--json"], { cwd: this.repo, env: this.env, maxBuffer: 1 << 26 })
      .catch((error) => Promise.reject(new Error(`docsync ${args.join(" ")}: ${error.stdout}`)));
    return JSON.parse(stdout);
  }

  async log() {
    return (await exec(this.program, ["log", "--json"], { cwd: this.repo, env: this.env })).stdout.trim().split("\n");
  }

  async git(...args) {
    return (await exec("git", args, { cwd: this.repo, env: this.env })).stdout;
  }

  /** Resolves to the output of the next scripted agent that starts. */
  async agent() {
    const arrived = [];
    this.agents.once("connection", (socket) => arrived.push(socket.setNoDelay().on("error", () => undefined)));
    return until(() => arrived[0]);
  }
}
