// Turns the shell commands that the daemon's hints name into buttons.

export interface Remedy {
  label: string;
  /** The extension's command, after "docsync.", and its parameters for the daemon. */
  command: string;
  flags?: object;
}

/** A hint names the document as FILE, and a warning does so in words. */
function onFile(command: string): RegExp {
  return new RegExp(`\`docsync ${command}(?: FILE\`|\` with the file's name)`);
}

const undoOfTurn = /`docsync undo` with the file's name and --turn ([\w-]+)/;

/** The pieces of a hint that a button stands for. Only these do, whatever a message quotes. */
function table(text: string, key?: string): [RegExp, ...Remedy[]][] {
  return [
    [onFile("recover"), { label: "Put It Back", command: "recover", flags: {} }],
    [/`docsync recover FILE --accept`/, { label: "Accept the Text", command: "recover", flags: { accept: true } }],
    [/`docsync recover FILE --force-disk`/, { label: "Give Up on the Editor", command: "recover", flags: { force_disk: true } }],
    [
      /`docsync recover --outcome [\w-]+` with --landed or --retry/,
      { label: "It Took Effect", command: "recover", flags: { outcome: key, landed: true } },
      { label: "It Did Not", command: "recover", flags: { outcome: key, retry: true } },
    ],
    [/`docsync run FILE`/, { label: "Run", command: "run" }],
    [/`docsync run FILE --fresh`/, { label: "Run Afresh", command: "runAfresh" }],
    [/`docsync retry FILE`/, { label: "Retry", command: "retry" }],
    [/`docsync cancel( FILE`|`( with the file's name)?)/, { label: "Cancel the Turn", command: "cancel" }],
    [/`docsync commit FILE`/, { label: "Commit", command: "commit" }],
    [/`docsync repair FILE`/, { label: "Repair", command: "repair" }],
    [/`docsync resolve FILE`/, { label: "Resolve", command: "resolve" }],
    [onFile("compact"), { label: "Compact", command: "compact" }],
    [onFile("compact --keep 0"), { label: "Compact All", command: "compact", flags: { keep: 0 } }],
    [/`docsync changes FILE`/, { label: "Show the Changes", command: "changes" }],
    [/`docsync undo FILE`/, { label: "Undo the Changes", command: "undo" }],
    [undoOfTurn, { label: "Undo the Earlier Try", command: "undo", flags: { turn: undoOfTurn.exec(text)?.[1] } }],
    [onFile("redo"), { label: "Redo the Changes", command: "redo" }],
    [/`docsync show FILE`/, { label: "Show the Record", command: "show" }],
    [/`docsync status( FILE)?`/, { label: "Show the Status", command: "status" }],
    [/`docsync log( FILE)?`/, { label: "Show the Log", command: "log" }],
    [/`docsync doctor`/, { label: "Check the Setup", command: "doctor" }],
    [/`docsync stop`/, { label: "Restart the Daemon", command: "restart" }],
    [/`docsync new( FILE)?`/, { label: "New Conversation", command: "new" }],
    [/(Name one with --agent, or set a default with )?`docsync agents --default NAME`/, { label: "Choose an Agent", command: "chooseAgent" }],
  ];
}

/** Returns a text with the buttons' labels in place of the commands, and those buttons. */
export function withButtons(text: string, key?: string): { text: string; remedies: Remedy[] } {
  const found: Remedy[] = [];
  for (const [pattern, ...remedies] of table(text, key)) {
    if (!pattern.test(text)) continue;
    const labels = remedies.map(({ label }) => `“${label}”`).join(" or ");
    text = text.replace(new RegExp(`(\\b[Rr]un )?${pattern.source}`, "g"), (_, verb?: string) => (verb ? (verb === "Run " ? "Choose " : "choose ") : "") + labels);
    found.push(...remedies);
  }
  return { text, remedies: found };
}
