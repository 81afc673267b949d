//go:build editors && linux

// Package zed_test runs the language server and the extension in the real Zed, under Xvfb. ./check prepares for it.
package zed_test

import (
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"docsync/editors/scenarios"
	"docsync/internal/testing/witness"
)

var (
	zed       = flag.String("zed", "", "the folder into which Zed is installed")
	extension = flag.String("extension", "", "the built extension.wasm")
	pictures  = flag.String("pictures", "", "a folder for a picture of the screen after each scenario")
)

func TestMain(m *testing.M) {
	scenarios.BeAgent()
	witness.Relay()
	flag.Parse()
	if *zed == "" {
		fmt.Println("these tests are run by editors/zed/check")
		return
	}
	m.Run()
}

func need(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestScenarios(t *testing.T) {
	docsync := filepath.Join(t.TempDir(), "docsync")
	if out, err := exec.Command("go", "build", "-o", docsync, "docsync/cmd/docsync").CombinedOutput(); err != nil {
		t.Fatal(string(out))
	}
	scenarios.Suite{Program: docsync, Start: start}.Run(t)
}
