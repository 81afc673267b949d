// An extension that tells the driver what the page does not show: a document's whole text, and the cursor's place.
// It runs in docsync's own extension host, so its answer also means that docsync has heard of every key so far.
const { connect } = require("node:net");
const { createInterface } = require("node:readline");
const { commands, window, workspace } = require("vscode");

const questions = {
  text: (path) => workspace.textDocuments.find(({ uri }) => uri.scheme === "file" && uri.fsPath === path)?.getText().replaceAll("\r\n", "\n"),
  async cursor() {
    const place = { path: window.activeTextEditor?.document.fileName, line: window.activeTextEditor?.selection.active.line };
    await commands.executeCommand("noop"); // a cursor that an extension has just set is known here before the window has it
    return place;
  },
  async reset() {
    await commands.executeCommand("workbench.action.closeQuickOpen");
    while (window.tabGroups.all.some(({ tabs }) => tabs.length > 0)) await commands.executeCommand("workbench.action.revertAndCloseActiveEditor");
    for (const name of ["workbench.action.closeAllGroups", "notifications.clearAll"]) await commands.executeCommand(name);
  },
};

exports.activate = async () => {
  const driver = connect(Number(process.env.EYES_PORT), "127.0.0.1");
  for await (const line of createInterface(driver)) {
    const [name, argument] = JSON.parse(line);
    await commands.executeCommand("noop");
    driver.write(JSON.stringify((await questions[name](argument)) ?? null) + "\n");
  }
};
