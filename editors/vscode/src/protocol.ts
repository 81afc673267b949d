// The parts of docs/protocol.md that this extension uses.

export const protocolVersion = 1;

export interface Problem {
  code: string;
  message: string;
  hint: string;
  key?: string;
  line?: number;
}

/** A problem that can be thrown. */
export class Refusal extends Error {
  constructor(readonly problem: Problem) {
    super(problem.message);
  }
}

export function problemOf(error: unknown): Problem {
  if (error instanceof Refusal) return error.problem;
  return { code: "failed", message: error instanceof Error ? error.message : String(error), hint: "" };
}

export interface Endpoint {
  url: string;
  token: string;
}

/** Replaces the lines from start up to but not including end. */
export interface LineChange {
  start: number;
  end: number;
  lines: string[];
}

export interface Edit {
  line: number;
  delete: number;
  text: string;
}

export interface Patch {
  patch: string;
  base: number;
  edits: Edit[];
  turn?: string;
}

export interface Permission {
  id: string;
  title: string;
  detail: string;
  options: { id: string; name: string; kind: string }[] | null;
}

export interface Work {
  plan?: { text: string; status: string }[];
  /** The turn's latest warning or retry. */
  notice?: string;
  /** The plan's progress and the usage; after the turn, also its cost. */
  summary?: string;
}

export interface Status {
  state: string;
  waiting?: Problem;
  /** Why the last turn failed, until the next one opens. */
  failure?: Problem;
  agent?: string;
  activity?: string;
  permission?: Permission;
  /** An older daemon sends none. */
  work?: Work;
  /** How many prompts wait for their turn. */
  queued?: number;
  queue_paused?: boolean;
}

export interface Warning {
  code: string;
  message: string;
}

export interface TurnResult {
  turn?: string | null;
  no_changes?: boolean;
  commit: string | null;
  conflicts?: { component: string }[] | null;
  warnings?: Warning[] | null;
  /** Why turns are never committed here. */
  uncommitted?: Warning;
  /** How many files the turn changed. */
  changed?: number;
}

export interface Agents {
  agents: { name: string; default: boolean }[];
  warnings: Warning[] | null;
}

/** The lines from start up to but not including end. */
export interface LineRange {
  start: number;
  end: number;
}

export interface Layout {
  seq: number;
  draft: LineRange;
  draft_empty: boolean;
  prompt_line: number;
  turns: (LineRange & { answer: number; title: string })[];
  spans: (LineRange & { kind: string })[];
}

export interface FileChange {
  path: string;
  file: string;
  kind: "added" | "changed" | "removed";
  by: "agent" | "unknown";
  undone: boolean;
  binary?: boolean;
  before?: string;
  after?: string;
}

export interface Changes {
  turn: string;
  changes: FileChange[];
  warnings?: Warning[] | null;
}

export interface Compacted {
  archive: string;
  moved: number;
  warnings: Warning[] | null;
}

export interface Listed {
  path: string;
  file: string;
  title: string;
  updated: string;
  attention: string;
}
