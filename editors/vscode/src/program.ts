// Runs the docsync program.

import { execFile } from "node:child_process";
import { homedir } from "node:os";
import * as vscode from "vscode";
import { type Problem, Refusal } from "./protocol";

/** Returns what the command prints with --json, or throws a Refusal. */
export function docsync<Result>(...args: string[]): Promise<Result> {
  // The setting's scope keeps a workspace from choosing the program. So does starting in the home folder:
  // a relative path, a relative entry of PATH and Windows all look in the current one.
  const setting = vscode.workspace.getConfiguration("docsync").get<string>("path") || "docsync";
  const program = setting.replace(/^~(?=[\\/])/, homedir);
  return new Promise((resolve, reject) => {
    execFile(program, [...args, "--json"], { cwd: homedir(), timeout: 60_000, windowsHide: true }, (failure, stdout, stderr) => {
      const output = parse(stdout);
      if (output?.error) reject(new Refusal(output.error));
      else if (output && !failure) resolve(output as Result);
      else {
        const missing = failure?.code === "ENOENT";
        const cause = stderr.trim().slice(0, 300) || (failure?.message ?? "it printed no JSON");
        reject(new Refusal({
          code: missing ? "no_program" : "bad_program",
          message: missing ? `the program "${program}" was not found` : `the program "${program}" failed: ${cause}`,
          hint: "Install docsync on the machine that has the workspace, or set docsync.path to where it is.",
        }));
      }
    });
  });
}

function parse(text: string): { error?: Problem } | null {
  try {
    return JSON.parse(text) as { error?: Problem } | null;
  } catch {
    return null;
  }
}
