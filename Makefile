.PHONY: build install demo test test-kills test-race test-race-main test-editors test-agents test-agents-main test-install test-install-agents test-peer test-windows soak fuzz lint lint-others bench dist vsix

build:
	CGO_ENABLED=0 go build -o bin/docsync ./cmd/docsync

install:
	CGO_ENABLED=0 go install ./cmd/docsync

# Their scripts use the shell and utilities of the base system, whatever else the PATH has.
demo test: export PATH := $(PATH):/usr/bin:/bin

demo: build
	go build -o bin/full-content ./examples/full-content
	PATH="$(CURDIR)/bin:$$PATH" examples/demo.sh

PACKAGES = ./...

test:
	go test -short $(TESTFLAGS) $(PACKAGES)

test-kills:
	go test -run TestAKillAtEachDurableStep ./cmd/docsync

# The race detector needs a C compiler. Without the setting, each process would sleep for a second as it exits.
test-race:
	GORACE=atexit_sleep_ms=0 CGO_ENABLED=1 $(MAKE) test TESTFLAGS="-race -timeout 20m"

# The packages whose tests run many goroutines of the program in their own process.
test-race-main:
	$(MAKE) test-race PACKAGES="./ipc ./watcher $(addprefix ./internal/,autorun daemon document engine live lsp outbox request runner tracker)"

test-editors:
	editors/nvim/check
	editors/helix/check
	editors/emacs/check
	editors/vscode/check

test-agents:
	scripts/install-agents
	go test -tags agents -count 1 -timeout 45m $(TESTFLAGS) ./internal/testing/realagents

test-agents-main:
	$(MAKE) test-agents TESTFLAGS="-run 'TestALaterTurn|TestAnAnswerBetween|TestAModelsError|TestCancelLeaves|TestMentionsReach'"

test-install:
	go test -tags install -run "TestInstall$$" ./cmd/docsync

test-install-agents:
	scripts/install-agents
	go test -tags install,agents -count 1 -timeout 30m -run TestInstallWithRealAgents ./cmd/docsync

test-peer:
	go test -tags peer -timeout 30m -parallel 8 -run AgentDoc ./cmd/docsync

test-windows:
	scripts/test-windows

soak:
	go test -timeout 0 ./gitclose ./cmd/docsync
	go test ./internal/simulation -timeout 0 -v -seeds 10000
	go test ./internal/endurance -timeout 0 -seeds 500

fuzz:
	go test ./patch -run NONE -fuzz FuzzDocument -fuzztime 1m
	go test ./patch -run NONE -fuzz FuzzResponse -fuzztime 1m
	go test ./snapshot -run NONE -fuzz FuzzBaseline -fuzztime 1m
	go test ./repair -run NONE -fuzz FuzzRepair -fuzztime 1m
	go test ./ipc -run NONE -fuzz FuzzWire -fuzztime 1m

TAGS = agents,editors,install,peer

lint:
	go vet -tags $(TAGS) ./...
	golangci-lint run --build-tags $(TAGS) $(LINTFLAGS) ./...

# On Windows, helpers that only the Unix tests call would count as unused.
lint-others:
	GOOS=darwin $(MAKE) lint
	GOOS=windows $(MAKE) lint LINTFLAGS="--disable unused"

bench:
	go run ./bench

dist:
	scripts/dist

vsix:
	cd editors/vscode && npm ci && npm run package
