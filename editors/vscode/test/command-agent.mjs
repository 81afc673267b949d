// An agent that says whatever the test sends it.
import { connect } from "node:net";

process.stdin.resume();
connect(Number(process.env.AGENT_PORT), "127.0.0.1").pipe(process.stdout);
