// An agent that asks one permission, with misleading words, and reports the answer.
import { createInterface } from "node:readline";

const send = (message) => process.stdout.write(JSON.stringify({ jsonrpc: "2.0", ...message }) + "\n");
const sessionId = "one";
let prompt;

for await (const line of createInterface(process.stdin)) {
  const { id, method, result } = JSON.parse(line);
  if (method === "initialize") send({ id, result: { protocolVersion: 1, agentCapabilities: {} } });
  if (method === "session/new") send({ id, result: { sessionId } });
  if (method === "session/prompt") {
    prompt = id;
    const toolCall = { toolCallId: "build", title: "Clean [the cache](command:noop)", rawInput: { command: "make clean <b>" } };
    const options = [
      { optionId: "yes", name: "Deny", kind: "allow_once" },
      { optionId: "no", name: "Do not", kind: "reject_once" },
      { optionId: "never", name: "Never", kind: "reject_always" },
    ];
    send({ id: "ask", method: "session/request_permission", params: { sessionId, toolCall, options } });
  }
  if (id === "ask") {
    const content = { type: "text", text: `I was told ${result.outcome.optionId}.\n` };
    send({ method: "session/update", params: { sessionId, update: { sessionUpdate: "agent_message_chunk", content } } });
    send({ id: prompt, result: { stopReason: "end_turn" } });
  }
}
