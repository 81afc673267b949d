// One code-server with the packaged extension, and one browser that shows it.
import { execFile, spawn } from "node:child_process";
import fs from "node:fs";
import { basename, delimiter, join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { URL } from "node:url";
import { promisify } from "node:util";
import { chromium } from "playwright-core";

export const exec = promisify(execFile);
const extension = join(import.meta.dirname, "..");
export const project = join(extension, "../..");
const codeServer = join(project, ".tools/code-server");
/** Its own launcher needs more on the PATH than the tests give it. */
const [node, entry] = ["bin/node", "share/code-server/out/node/entry.js"].map((name) => join(codeServer, name));
const find = (name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)).find(fs.existsSync);

export const missing = [...["chromium", "go"].filter((name) => !find(name)), ...(fs.existsSync(codeServer) ? [] : ["code-server"])];

/** Returns the first result that is truthy and not an exception. */
export async function until(condition) {
  for (const deadline = Date.now() + 60_000; ; await pause(50)) {
    try {
      const result = await condition();
      if (result) return result;
      throw new Error(`never came true: ${condition}`);
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

const settings = {
  "telemetry.telemetryLevel": "off",
  "update.mode": "none",
  "extensions.autoCheckUpdates": false,
  "extensions.autoUpdate": false,
  "chat.disableAIFeatures": true,
  "workbench.iconTheme": null,
  "remote.autoForwardPorts": false,
  "workbench.startupEditor": "none",
  "workbench.enableExperiments": false,
  "workbench.editor.enablePreview": false,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.activityBar.location": "hidden",
  "workbench.layoutControl.enabled": false,
  "window.commandCenter": false,
  "window.menuBarVisibility": "hidden",
  "window.title": "docsync",
  "breadcrumbs.enabled": false,
  "workbench.reduceMotion": "on",
  "editor.cursorBlinking": "solid",
  "editor.occurrencesHighlight": "off",
  "editor.minimap.enabled": false,
  "editor.stickyScroll.enabled": false,
  "editor.fontFamily": "DejaVu Sans Mono",
  "files.autoSave": "off",
  // These cost time at each key or save, and touch nothing of docsync's.
  "editor.links": false,
  "editor.codeLens": false,
  "editor.colorDecorators": false,
  "editor.lightbulb.enabled": "off",
  "editor.inlayHints.enabled": "off",
  "editor.inlineSuggest.enabled": false,
  "editor.accessibilitySupport": "off",
  "editor.experimental.asyncTokenization": false,
  "workbench.localHistory.enabled": false,
  "workbench.commandPalette.showAskInChat": false,
  "[markdown]": { "editor.wordWrap": "on", "editor.quickSuggestions": { other: "off" } },
  // A file's name gives it settings of its own.
  "files.associations": { "trim*.md": "plaintext", "autosave*.md": "ini" },
  "[plaintext]": { "files.trimTrailingWhitespace": true },
  "[ini]": { "files.autoSave": "afterDelay", "editor.quickSuggestions": { other: "off" } },
  "files.autoSaveDelay": 100,
  "files.watcherExclude": { "**/unwatched*.md": true },
};

export function write(file, text, mode) {
  fs.mkdirSync(join(file, ".."), { recursive: true });
  fs.writeFileSync(file, text, { mode });
}

/** Returns the extension's package. ./check makes it once, and names it in VSIX. */
async function packaged() {
  if (process.env.VSIX) return process.env.VSIX;
  await exec("npm", ["run", "package"], { cwd: extension });
  return join(extension, "docsync.vsix");
}

/** A subclass or the caller sets home, repo and env. */
export class Workbench {
  children = new Set();

  /** more has variables for the editor alone, and builtIn the folders of extensions to add. */
  async launch({ more = {}, builtIn = [], viewport = { width: 1280, height: 800 }, theme = "Default Dark Modern" } = {}) {
    const data = ["--user-data-dir", join(this.home, "data"), "--extensions-dir", join(this.home, "extensions")];
    // VSCODE_CLI keeps a login shell from replacing PATH.
    const env = { ...this.env, VSCODE_CLI: "1", EXTENSIONS_GALLERY: "{}", ...more };
    write(join(this.home, "data/User/settings.json"), JSON.stringify({ ...settings, "workbench.colorTheme": theme }));

    // The server's other built-in extensions take most of the start-up, and some go online. The page has its own.
    const names = ["markdown-basics", "ini", "theme-defaults", ...(process.env.LONG ? ["markdown-language-features"] : [])];
    const shipped = names.map((name) => join(codeServer, "share/code-server/lib/vscode/extensions", name));
    for (const folder of [...shipped, ...builtIn]) fs.cpSync(folder, join(this.home, "built-in", basename(folder)), { recursive: true });
    data.push("--builtin-extensions-dir", join(this.home, "built-in"));

    await exec(node, [entry, ...data, "--install-extension", await packaged()], { env });
    const server = this.spawn(node, [entry, ...data, "--bind-addr", "127.0.0.1:0", "--auth", "none",
      "--disable-telemetry", "--disable-update-check", "--disable-workspace-trust", "--disable-proxy"], env);
    this.browser = await chromium.launch({
      executablePath: find("chromium"),
      handleSIGINT: false,
      args: ["--disable-gpu", "--disable-gpu-rasterization", "--disable-software-rasterizer", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    });
    this.profile = await this.browser.newContext({ viewport, reducedMotion: "reduce" });
    this.page = await this.profile.newPage();
    const [url] = await until(() => /http:\/\/127\.0\.0\.1:\d+/.exec(server.output));
    await this.load(`${url}/?folder=${this.repo}`);
    await this.page.locator(".explorer-folders-view").waitFor({ timeout: 120_000 });
  }

  async close() {
    await this.browser?.close();
    for (const child of this.children) process.kill(-child.pid, "SIGKILL");
    await until(() => this.children.size === 0);
  }

  /** Leaves the page, even with unsaved text, and loads it again after something has happened meanwhile. */
  async reload(meanwhile) {
    const url = this.page.url();
    const leave = (dialog) => dialog.accept();
    this.page.on("dialog", leave);
    await this.page.goto(new URL("/healthz", url).href);
    this.page.off("dialog", leave);
    try {
      await meanwhile();
    } finally {
      await this.load(url); // the later tests need the window
    }
  }

  /** Ends the page's process, so that it says no goodbye, and opens a new page. */
  async crash() {
    const [old, url] = [this.page, this.page.url()];
    const session = await this.profile.newCDPSession(old);
    const crashed = old.waitForEvent("crash", { timeout: 60_000 });
    session.send("Page.crash").catch(() => undefined); // it is never answered
    await crashed;
    this.page = await this.profile.newPage();
    await old.close();
    await this.load(url);
  }

  async load(url) {
    await this.page.goto(url, { waitUntil: "commit" });
    await this.page.waitForFunction(() => globalThis.performance.getEntriesByName("code/didStartWorkbench").length > 0, null, { timeout: 120_000 });
  }

  /** The files in which VS Code keeps unsaved text. */
  backups() {
    const data = join(this.home, "data");
    return fs.readdirSync(data, { recursive: true }).filter((name) => /Backups\/.*\/vscode-remote\/./.test(name)).map((name) => join(data, name));
  }

  hasBackup(text) {
    return this.backups().some((file) => fs.readFileSync(file, "utf8").includes(text));
  }

  deleteBackups() {
    for (const file of this.backups()) fs.rmSync(file);
  }

  spawn(program, args, env = this.env) {
    const child = spawn(program, args, { cwd: this.repo, env, detached: true });
    child.output = "";
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (data) => (child.output += data));
    this.children.add(child.on("exit", () => this.children.delete(child)));
    return child;
  }
}
