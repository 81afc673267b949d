version: "2"
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, misspell, nilerr, unconvert, unparam]
  settings:
    depguard:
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
        # The layers, from the top. Each rule keeps one layer's packages out of all those below it.
        layer-01:
          files: ["**/internal/{engine,create,autorun,runner,outbox,pane,request,tracker,history,document,hook,neovim,occupancy,workspace,config,agent,deliver,journal,refused,kept,live,receipt,store,turn,task}/*.go", "!$test"]
          deny:
            - {pkg: docsync/internal/doctor, desc: imports point down}
            - {pkg: docsync/internal/daemon, desc: imports point down}
            - {pkg: docsync/internal/api, desc: imports point down}
        layer-02:
          files: ["**/internal/{create,autorun,runner,outbox,pane,request,tracker,history,document,hook,neovim,occupancy,workspace,config,agent,deliver,journal,refused,kept,live,receipt,store,turn,task}/*.go", "!$test"]
          deny: [{pkg: docsync/internal/engine, desc: imports point down}]
        layer-03:
          files: ["**/internal/{autorun,runner,outbox,pane,request,tracker,history,document,hook,neovim,occupancy,workspace,config,agent,deliver,journal,refused,kept,live,receipt,store,turn,task}/*.go", "!$test"]
          deny: [{pkg: docsync/internal/create, desc: imports point down}]
        layer-04:
          files: ["**/internal/{runner,outbox,pane,request,tracker,history,document,hook,neovim,occupancy,workspace,config,agent,deliver,journal,refused,kept,live,receipt,store,turn,task}/*.go", "!$test"]
          deny: [{pkg: docsync/internal/autorun, desc: imports point down}]
        layer-05:
          files: ["**/internal/{outbox,pane,request,tracker,history,document,hook,neovim,occupancy,workspace,config,agent,deliver,journal,refused,kept,live,receipt,store,turn,task}/*.go", "!$test"]
          deny: [{pkg: docsync/internal/runner, desc: imports point down}]
        layer-06:
          files: ["**/internal/{pane,request,tracker,history,document,hook,neovim,occupancy,workspace,config,agent,deliver,journal,refused,kept,live,receipt,store,turn,task}/*.go", "!$test"]
          deny: [{pkg: docsync/internal/outbox, desc: imports point down}]
        layer-07:
          files: ["**/internal/{request,tracker,history,document,hook,neovim,occupancy,workspace,config,agent,deliver,journal,refused,kept,live,receipt,store,turn,task}/*.go", "!$test"]
          deny: [{pkg: docsync/internal/pane, desc: imports point down}]
        layer-08:
          files: ["**/internal/{tracker,history,document,hook,neovim,occupancy,workspace,config,agent,deliver,journal,refused,kept,live,receipt,store,turn,task}/*.go", "!$test"]
          deny: [{pkg: docsync/internal/request, desc: imports point down}]
        layer-09:
          files: ["**/internal/{history,document,hook,neovim,occupancy,workspace,config,agent,deliver,journal,refused,kept,live,receipt,store,turn,task}/*.go", "!$test"]
          deny: [{pkg: docsync/internal/tracker, desc: imports point down}]
        layer-10:
          files: ["**/internal/{document,hook,neovim,occupancy,workspace,config,agent,deliver,journal,refused,kept,live,receipt,store,turn,task}/*.go", "!$test"]
          deny: [{pkg: docsync/internal/history, desc: imports point down}]
        layer-11:
          files: ["**/internal/{hook,neovim,occupancy,workspace,config,agent,deliver,journal,refused,kept,live,receipt,store,turn,task}/*.go", "!$test"]
          deny: [{pkg: docsync/internal/document, desc: imports point down}]
        layer-12:
          files: ["**/internal/{agent,deliver,journal,refused,kept,live,receipt,store,turn,task}/*.go", "!$test"]
          deny:
            - {pkg: docsync/internal/hook, desc: imports point down}
            - {pkg: docsync/internal/neovim, desc: imports point down}
            - {pkg: docsync/internal/occupancy, desc: imports point down}
            - {pkg: docsync/internal/workspace, desc: imports point down}
            - {pkg: docsync/internal/config, desc: imports point down}
        layer-13:
          files: ["**/internal/{journal,refused,kept,live,receipt,store,turn,task}/*.go", "!$test"]
          deny:
            - {pkg: docsync/internal/agent, desc: imports point down}
            - {pkg: docsync/internal/deliver, desc: imports point down}
        layer-14:
          files: ["**/internal/{turn,task}/*.go", "!$test"]
          deny:
            - {pkg: docsync/internal/journal, desc: imports point down}
            - {pkg: docsync/internal/refused, desc: imports point down}
            - {pkg: docsync/internal/kept, desc: imports point down}
            - {pkg: docsync/internal/live, desc: imports point down}
            - {pkg: docsync/internal/receipt, desc: imports point down}
            - {pkg: docsync/internal/store, desc: imports point down}
        below-hook:
          files: ["**/internal/{workspace,config,neovim}/*.go", "!$test"]
          deny:
            - {pkg: docsync/internal/hook, desc: imports point down}
            - {pkg: docsync/internal/occupancy, desc: imports point down}
        below-journal:
          files: ["**/internal/{live,store,receipt}/*.go", "!$test"]
          deny:
            - {pkg: docsync/internal/journal, desc: imports point down}
            - {pkg: docsync/internal/refused, desc: imports point down}
            - {pkg: docsync/internal/kept, desc: imports point down}
        below-live:
          files: ["**/internal/{store,receipt}/*.go", "!$test"]
          deny: [{pkg: docsync/internal/live, desc: imports point down}]
        words:
          files: ["**/internal/words/*.go", "!$test"]
          list-mode: lax
          allow: [docsync/internal/process, docsync/ipc]
          deny: [{pkg: docsync/, desc: imports point down}]
        layout:
          files: ["**/internal/layout/*.go", "!$test"]
          list-mode: lax
          allow: [docsync/internal/process, docsync/internal/turn, docsync/ipc, docsync/patch]
          deny: [{pkg: docsync/, desc: imports point down}]
        merge:
          files: ["**/internal/merge/*.go", "!$test"]
          list-mode: lax
          allow: [docsync/internal/archive, docsync/internal/turn, docsync/patch, docsync/snapshot]
          deny: [{pkg: docsync/, desc: imports point down}]
        gitmerge:
          files: ["**/internal/gitmerge/*.go", "!$test"]
          list-mode: lax
          allow: [docsync/internal/archive, docsync/internal/errcode, docsync/internal/fault, docsync/internal/live, docsync/internal/merge, docsync/internal/paths, docsync/internal/process, docsync/internal/workspace, docsync/gitclose, docsync/ipc, docsync/patch]
          deny: [{pkg: docsync/, desc: imports point down}]
        edit:
          files: ["**/internal/edit/*.go", "!$test"]
          list-mode: lax
          allow: [docsync/internal/paths, docsync/patch]
          deny: [{pkg: docsync/, desc: imports point down}]
        leaves:
          files: ["**/internal/{process,gitignore,paths,errcode,backoff,fault}/*.go", "!$test"]
          deny: [{pkg: docsync/, desc: a leaf imports nothing of the project}]
        helpers-of-tests:
          files: ["$all", "!$test", "!**/internal/testing/**", "!**/bench/*.go"]
          deny: [{pkg: docsync/internal/testing, desc: the program uses no helper of the tests}]
        rules-of-a-turn:
          files: ["**/internal/turn/*.go", "!$test"]
          list-mode: lax
          allow: [docsync/internal/errcode, docsync/patch, docsync/repair, docsync/snapshot, docsync/ipc]
          deny:
            - {pkg: docsync/, desc: the rules know nothing of what carries them out}
        pure:
          files: ["**/patch/*.go", "**/repair/*.go", "**/snapshot/*.go", "**/internal/{turn,merge}/*.go", "!$test"]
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
