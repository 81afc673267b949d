// Runs the docsync program.

import { execFile, type ExecFileException } from "node:child_process";
import { homedir } from "node:os";
import * as vscode from "vscode";
import { type Problem, Refusal } from "./protocol";

interface Ending {
  program: string;
  failure: ExecFileException | null;
  stdout: string;
  stderr: string;
}

function run(args: string[]): Promise<Ending> {
  // The setting's scope keeps a workspace from choosing the program. So does starting in the home folder:
  // a relative path, a relative entry of PATH and Windows all look in the current one.
  const setting = vscode.workspace.getConfiguration("docsync").get<string>("path") || "docsync";
  const program = setting.replace(/^~(?=[\\/])/, homedir);
  const options = { cwd: homedir(), timeout: 60_000, windowsHide: true, maxBuffer: 64 << 20 };
  return new Promise((resolve) => {
    execFile(program, args, options, (failure, stdout, stderr) => resolve({ program, failure, stdout, stderr }));
  });
}

/** Returns what the command prints with --json, or throws a Refusal. */
export async function docsync<Result>(...args: string[]): Promise<Result> {
  const ending = await run([...args, "--json"]);
  const output = parse(ending.stdout);
  if (output?.error) throw new Refusal(output.error);
  if (!output || ending.failure) throw badProgram(ending);
  return output as Result;
}

/** Returns what the command prints for a person, or throws a Refusal. */
export async function docsyncText(...args: string[]): Promise<string> {
  const ending = await run(args);
  if (!ending.failure) return ending.stdout;
  const complaint = /^docsync: (.*)\s*([^]*)/.exec(ending.stderr);
  if (!complaint) throw badProgram(ending);
  const [, message = "", hint = ""] = complaint;
  throw new Refusal({ code: "failed", message, hint });
}

/** Returns what a command prints for a person, although its findings make it fail. */
export async function docsyncReport(...args: string[]): Promise<string> {
  const ending = await run(args);
  if (ending.failure && !ending.stdout) throw badProgram(ending);
  return ending.stdout;
}

function badProgram({ program, failure, stderr }: Ending): Refusal {
  const missing = failure?.code === "ENOENT";
  const cause = stderr.trim().slice(0, 300) || (failure?.message ?? "it printed no JSON");
  return new Refusal({
    code: missing ? "no_program" : "bad_program",
    message: missing ? `the program "${program}" was not found` : `the program "${program}" failed: ${cause}`,
    hint: "Install docsync on the machine that has the workspace, or set docsync.path to where it is.",
  });
}

function parse(text: string): { error?: Problem } | null {
  try {
    return JSON.parse(text) as { error?: Problem } | null;
  } catch {
    return null;
  }
}
