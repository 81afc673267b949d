// Has an agent take a turn, and tells the person how it went.

import * as vscode from "vscode";
import type { Conversation } from "./conversation";
import { isFirstTime } from "./memory";
import { inform, plain } from "./messages";
import { type Agents, problemOf, Refusal, type TurnResult } from "./protocol";

export function tell({ document }: Conversation, { no_changes, commit, conflicts, warnings, uncommitted }: TurnResult): void {
  for (const { message } of warnings ?? []) inform(message, document);
  for (const { component } of conflicts ?? []) inform(`you edited "${component}" meanwhile, so the agent's version is at the end of the answer.`);
  if (no_changes && !warnings?.some(({ code }) => code === "unqueued")) inform("nothing is new. Type a prompt first.");
  if (commit) vscode.window.setStatusBarMessage(`$(check) committed ${commit.slice(0, 7)}`, 5000);
  if (!uncommitted) return;
  const scope = uncommitted.code === "ignored" ? document.fileName : "workspace";
  if (isFirstTime(`uncommitted ${uncommitted.code} ${scope}`)) inform(uncommitted.message, document);
}

/** Where no agent is named, the person chooses the default, and the turn is asked for again. */
export async function takeTurn(conversation: Conversation, command: "run" | "retry", params?: object): Promise<void> {
  try {
    await attempt(conversation, command, params);
  } catch (error) {
    if (problemOf(error).code !== "no_agent") throw error;
    const wasNamed = conversation.agent !== undefined;
    conversation.agent = undefined;
    const { agents } = await conversation.request<Agents>("agents");
    if (wasNamed || agents.length === 0 || agents.some((agent) => agent.default)) throw error;
    if (await chooseDefaultAgent(conversation)) await attempt(conversation, command, params);
  }
}

async function attempt(conversation: Conversation, command: string, params?: object): Promise<void> {
  try {
    const result = await conversation.awaitAgent<TurnResult>(command, { agent: conversation.agent, ...params });
    if (result.turn && !result.no_changes) conversation.latest.noteChanges(result.changed ?? 0);
    tell(conversation.latest, result);
  } catch (error) {
    const { code } = problemOf(error);
    // A held answer lands by itself, and the status bar says what it waits for.
    const landsLater = code === "held" && conversation.latest.status.state === "captured";
    if (code !== "cancelled" && !landsLater) throw error;
  }
}

/** Offers the agents that can be run. */
export async function pickAgent(conversation: Conversation, title: string, placeHolder: string): Promise<string | undefined> {
  const { agents, warnings } = await conversation.request<Agents>("agents");
  if (agents.length === 0) {
    const why = (warnings ?? []).map(({ message }) => `${message}. `).join("");
    throw new Refusal({ code: "no_agents", message: "no agent was found", hint: `${why}Install Claude Code, Codex, Gemini CLI or OpenCode.` });
  }
  const items = agents.map(({ name, default: isDefault }) => ({ name, label: plain(name), description: isDefault ? "default" : undefined }));
  return (await vscode.window.showQuickPick(items, { title, placeHolder, ignoreFocusOut: true }))?.name;
}

/** Reports whether the person chose one. */
export async function chooseDefaultAgent(conversation: Conversation): Promise<boolean> {
  const name = await pickAgent(conversation, "docsync: Choose the Default Agent", "Which agent should answer? Your choice is remembered.");
  if (name === undefined) return false;
  const { warnings } = await conversation.request<Agents>("agents", { default: name });
  for (const { code, message } of warnings ?? []) {
    if (code.startsWith("default_")) inform(message);
  }
  return true;
}
