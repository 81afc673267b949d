// An agent that sends each line from the test as a session/update, or as a request for permission if it has options.
// It ends its turn when the test hangs up.
import { connect } from "node:net";
import { createInterface } from "node:readline";

const send = (message) => process.stdout.write(JSON.stringify({ jsonrpc: "2.0", ...message }) + "\n");
const sessionId = "one";

for await (const line of createInterface(process.stdin)) {
  const { id, method } = JSON.parse(line);
  if (method === "initialize") send({ id, result: { protocolVersion: 1, agentCapabilities: {} } });
  if (method === "session/new") send({ id, result: { sessionId } });
  if (method === "session/prompt") {
    for await (const sent of createInterface(connect(Number(process.env.AGENT_PORT), "127.0.0.1"))) {
      const said = JSON.parse(sent);
      if (said.options) send({ id: said.toolCall.toolCallId, method: "session/request_permission", params: { sessionId, ...said } });
      else send({ method: "session/update", params: { sessionId, update: said } });
    }
    send({ id, result: { stopReason: "end_turn" } });
  }
}
