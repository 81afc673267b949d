//go:build editors && unix

// Package helix_test runs the language server in the real Helix, with real keys.
package helix_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"docsync/editors/scenarios"
	"docsync/internal/testing/races"
	"docsync/internal/testing/witness"
)

var docsync string

func TestMain(m *testing.M) {
	scenarios.BeAgent()
	witness.Relay()
	os.Exit(run(m))
}

func run(m *testing.M) int {
	if _, err := exec.LookPath("hx"); err != nil {
		fmt.Println("these tests need hx on the PATH; editors/helix/check installs it")
		if os.Getenv("CI") == "true" {
			return 1
		}
		return 0
	}
	bin, err := os.MkdirTemp("", "docsync-helix")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(bin)
	docsync = filepath.Join(bin, "docsync")
	if out, err := exec.Command("go", "build", "-o", docsync, "docsync/cmd/docsync").CombinedOutput(); err != nil {
		panic(string(out))
	}
	return races.Tests{M: m}.Run()
}

func need(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestScenarios(t *testing.T) {
	var d *driver
	scenarios.Suite{
		Program: docsync,
		Env:     []string{races.Variable(t.Name())},
		Start: func(t *testing.T, place *scenarios.Place) scenarios.Driver {
			d = start(t, place)
			return d
		},
		Editor: "Helix",
		Lacks: []scenarios.Ability{scenarios.OneUndo, scenarios.Following, scenarios.Drawing, scenarios.Folding, scenarios.TurnKeys,
			scenarios.ClosingMenus, scenarios.OtherFiles, scenarios.Reviewing, scenarios.Managing},
		MishapsInCRLF: true,
	}.Run(t)

	// These are about Helix alone, and go on in the same editor.
	for name, play := range map[string]func(*testing.T, *driver){
		"completion-in-a-stream": acceptingACompletionKeepsWhatHasStreamed,
		"odd-files":              editsLandExactlyInOddFiles,
		"default-servers":        installingKeepsTheDefaultServers,
	} {
		t.Run(name, func(t *testing.T) {
			play(t, d)
			if t.Failed() {
				t.Log(d.capture())
			}
			need(t, d.Reset())
		})
	}
}
