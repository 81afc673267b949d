//go:build install && agents && linux

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Package realagents starts the agents, since only it can keep them from the network and from the person's settings.
func TestInstallWithRealAgents(t *testing.T) {
	const turns = "TestAnAnswerBetweenAllowedTools"
	built, unpacked := buildAsAStranger(t)
	for origin, program := range map[string]string{"from a git URL": built, "from the archive": filepath.Join(unpacked, "docsync")} {
		t.Run(origin, func(t *testing.T) {
			cmd := exec.Command("go", "test", "-tags", "agents", "-count", "1", "-v", "-run", "^"+turns+"$", "docsync/internal/testing/realagents")
			cmd.Env = append(os.Environ(), "DOCSYNC_TEST_PROGRAM="+program)
			out, err := cmd.CombinedOutput()
			t.Logf("%s", out)
			if err != nil || !strings.Contains(string(out), "--- PASS: "+turns+"/") {
				t.Fatalf("no agent has taken its turns: %v", err)
			}
		})
	}
}
