// What a person does and sees in the window. All input is key and pointer events.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { basename, join, resolve } from "node:path";
import { until } from "./workbench.mjs";

export class Person {
  constructor(rig) {
    this.rig = rig;
  }

  async press(...keys) {
    for (const key of keys) await this.rig.page.keyboard.press(key);
  }

  type(text, delay) {
    return this.rig.page.keyboard.type(text, { delay });
  }

  async texts(selector) {
    return (await this.rig.page.locator(selector).allInnerTexts()).map((text) => text.replaceAll("\u00a0", " ").replaceAll("\u200b", "").trim());
  }

  /** Waits for a text in the elements that a selector matches. */
  sees(selector, text) {
    return until(async () => {
      const found = (await this.texts(selector)).join("\n");
      assert.ok(found.includes(text), `${selector} shows ${JSON.stringify(found)}, not ${JSON.stringify(text)}`);
      return true;
    });
  }

  status = (text) => this.sees(".statusbar-item", text);
  told = (text) => this.sees(".notification-list-item-message", text);
  notifications = () => this.texts(".notification-list-item-message");
  modified = () => this.rig.page.locator(".tab.active.dirty").count();

  /** Rests the pointer on an element until its tooltip has a text. It comes anew each time, as the element may have moved. */
  async hovers(selector, text) {
    const { page } = this.rig;
    await until(async () => {
      await page.mouse.move(0, 0);
      await page.locator(selector).hover();
      await page.locator(".workbench-hover").waitFor({ timeout: 5000 });
      const found = (await this.texts(".workbench-hover")).join("\n");
      assert.ok(found.includes(text), `the tooltip is ${JSON.stringify(found)}`);
      return true;
    });
    await page.mouse.move(0, 0);
  }

  /** Types into the list that is open, and takes its first match. */
  async pick(text, label = text) {
    await this.rig.page.locator(".quick-input-box input:focus").waitFor();
    await this.type(text);
    if (label) await this.sees(".quick-input-list .monaco-list-row.focused", label);
    await this.press("Enter");
  }

  async command(title) {
    await this.press("F1");
    await this.rig.page.locator(".quick-input-box input:focus").waitFor();
    await this.rig.page.keyboard.insertText(title);
    await this.pick("", title);
  }

  async open(name) {
    await this.press("Control+p");
    await this.rig.page.locator(".quick-input-box input:focus").waitFor();
    await this.rig.page.keyboard.insertText(resolve(this.rig.repo, name));
    await this.pick("", basename(name));
    await this.focused(basename(name));
  }

  focused(name) {
    return this.rig.page.locator(`.monaco-editor.focused[data-uri$="/${name}"]`).waitFor();
  }

  /** Returns the frame of the request that is open for review, if there is one. */
  async review() {
    for (const frame of this.rig.page.frames().slice(1)) {
      const hasButtons = await frame.locator("nav button").count().catch(() => 0); // it may be closing
      if (hasButtons) return frame;
    }
  }

  async save() {
    await this.press("Control+s");
    await this.saved();
  }

  saved() {
    return until(async () => !(await this.modified()));
  }
}

/** A conversation's file, and what the daemon and git have of it. */
export class Document {
  constructor(rig, name) {
    this.rig = rig;
    this.name = name;
    this.path = join(rig.repo, name);
    this.front = `---\nagent_doc_session: ${randomUUID()}\nagent_doc_format: template\n---\n\n`;
  }

  file = () => fs.readFileSync(this.path, "utf8");
  write = (text) => fs.writeFileSync(this.path, text);
  live = async () => (await this.rig.docsync("read", this.name)).text;
  head = () => this.rig.git("show", `HEAD:${this.name}`);
  state = async () => (await this.rig.docsync("status", this.name)).documents[0];
  holds = (text) => until(async () => (await this.live()).includes(text));
  committed = (text) => until(async () => (await this.head()).includes(text) && (await this.state()).state === "idle");
}
