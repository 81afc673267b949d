- id: docsync
  name: docsync
  description: Repair doubled prompts in staged conversations, and block on residue or broken markers.
  entry: docsync hook pre-commit
  language: system
  files: (?i)\.(md|markdown|mdx)$
  pass_filenames: false
  stages: [pre-commit]
