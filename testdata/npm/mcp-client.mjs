// Connects the MCP SDK's client to `docsync mcp`. Each line of input is a tool call, or {} to list the tools,
// and each line of output is its result.
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const client = new Client({ name: "test", version: "1" });
await client.connect(new StdioClientTransport({ command: "docsync", args: ["mcp"], env: process.env }));
for await (const line of createInterface({ input: process.stdin })) {
  const call = JSON.parse(line);
  console.log(JSON.stringify(await (call.name ? client.callTool(call) : client.listTools())));
}
await client.close();
