version: "2"
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, misspell, nilerr, unconvert, unparam]
  settings:
    depguard: # The order of the packages under internal is checked by internal/layers.
      rules:
        public:
          files: ["**/patch/*.go", "**/repair/*.go", "**/snapshot/*.go", "**/ipc/*.go", "**/gitclose/*.go", "**/watcher/*.go", "!$test"]
          list-mode: lax
          allow: &leaves [docsync/internal/errcode, docsync/internal/process, docsync/internal/gitignore, docsync/internal/paths]
          deny:
            - {pkg: docsync/internal, desc: a public package uses only the leaves of internal}
        standalone:
          files: ["**/patch/*.go", "**/gitclose/*.go", "**/watcher/*.go", "!$test"]
          list-mode: lax
          allow: *leaves
          deny:
            - {pkg: docsync/, desc: this package imports no sibling}
        above-patch:
          files: ["**/repair/*.go", "**/ipc/*.go", "!$test"]
          list-mode: lax
          allow: [docsync/internal/errcode, docsync/patch]
          deny:
            - {pkg: docsync/, desc: this package imports only patch}
        above-repair:
          files: ["**/snapshot/*.go", "!$test"]
          list-mode: lax
          allow: [docsync/internal/errcode, docsync/patch, docsync/repair]
          deny:
            - {pkg: docsync/, desc: this package imports only patch and repair}
        leaves:
          files: ["**/internal/{process,gitignore,paths,errcode,backoff,fault,markup}/*.go", "!$test"]
          deny: [{pkg: docsync/, desc: a leaf imports nothing of the project}]
        helpers-of-tests:
          files: ["$all", "!$test", "!**/internal/testing/**", "!**/bench/*.go"]
          deny: [{pkg: docsync/internal/testing, desc: the program uses no helper of the tests}]
        rules-of-a-turn:
          files: ["**/internal/turn/*.go", "!$test"]
          list-mode: lax
          allow: [docsync/internal/archive, docsync/internal/errcode, docsync/patch, docsync/repair, docsync/snapshot, docsync/ipc]
          deny:
            - {pkg: docsync/, desc: the rules know nothing of what carries them out}
        pure:
          files: ["**/patch/*.go", "**/repair/*.go", "**/snapshot/*.go", "**/internal/{turn,merge,layout,archive}/*.go", "!$test"]
          deny:
            - {pkg: os, desc: pure code has no disk}
            - {pkg: time, desc: pure code has no clock}
            - {pkg: net, desc: pure code has no network}
            - {pkg: math/rand, desc: pure code is handed its ids}
            - {pkg: crypto/rand, desc: pure code is handed its ids}
  exclusions:
    presets: [std-error-handling]
    paths: [node_modules]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
