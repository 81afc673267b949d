// Formats the Markdown files of a folder in place: node format.mjs FORMATTER WIDTH FOLDER. A width of 0 leaves the wrapping alone.
import fs from "node:fs";
import path from "node:path";

const formatters = {
  async prettier(width) {
    const { format } = await import("prettier");
    return (text) => format(text, { parser: "markdown", proseWrap: width ? "always" : "preserve", printWidth: width || 80 });
  },
  async dprint(width) {
    const { createFromBuffer } = await import("@dprint/formatter");
    const { getPath } = await import("@dprint/markdown");
    const formatter = createFromBuffer(fs.readFileSync(getPath()));
    formatter.setConfig({ lineWidth: width || 80 }, { textWrap: width ? "always" : "maintain" });
    return (fileText) => formatter.formatText({ filePath: "doc.md", fileText });
  },
  // It cannot wrap.
  async markdownlint() {
    const { applyFixes } = await import("markdownlint");
    const { lint } = await import("markdownlint/sync");
    return (text) => applyFixes(text, lint({ strings: { text } }).text);
  },
};

const [name, width, folder] = process.argv.slice(2);
const format = await formatters[name](Number(width));
for (const file of fs.readdirSync(folder).filter((file) => file.endsWith(".md"))) {
  const place = path.join(folder, file);
  fs.writeFileSync(place, await format(fs.readFileSync(place, "utf8")));
}
