import js from "@eslint/js";
import ts from "typescript-eslint";

export default ts.config(
  { ignores: ["out"] },
  js.configs.recommended,
  {
    files: ["src/**/*.ts"],
    extends: [ts.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }],
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
      "no-restricted-properties": ["error", { property: "applyEdit", message: "It is no compare and swap: use TextEditor.edit." }],
    },
  },
  { files: ["test/**"], languageOptions: { globals: { process: "readonly" } } },
  // Its functions run in the page.
  { files: ["test/screen.mjs"], languageOptions: { globals: { document: "readonly", window: "readonly" } } },
  { files: ["test/eyes/*.js"], languageOptions: { sourceType: "commonjs" }, rules: { "@typescript-eslint/no-require-imports": "off" } },
);
