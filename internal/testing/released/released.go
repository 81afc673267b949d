// Package released gives tests the released program, which is the judge of compatibility.
// It is built from this repository's history, into .tools/released.
package released

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"docsync/internal/paths"
)

// Commit is the released program's.
const Commit = "e6fb79e3739dc376b5645fa4c1f40c1be9ada524"

var errNoCommit = errors.New("this copy of the source lacks the released commit " + Commit + "; a full clone has it")

// Source returns the folder of the released source. It skips the test as [Program] does.
func Source(t testing.TB) string {
	t.Helper()
	return need(t, source)
}

// Program returns the path of the released program. It skips the test, in CI too, where the history lacks [Commit].
func Program(t testing.TB) string {
	t.Helper()
	return need(t, program)
}

// ProgramWithFaults is [Program] for the test binary of cmd/docsync, which is the same program but obeys DOCSYNC_TEST_FAULT.
func ProgramWithFaults(t testing.TB) string {
	t.Helper()
	return need(t, programWithFaults)
}

func need(t testing.TB, get func() (string, error)) string {
	t.Helper()
	path, err := get()
	if errors.Is(err, errNoCommit) {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}

var (
	source            = sync.OnceValues(unpack)
	program           = sync.OnceValues(func() (string, error) { return build("bin", "build", "-buildvcs=false") })
	programWithFaults = sync.OnceValues(func() (string, error) { return build("bin-with-faults", "test", "-c") })
)

// unpack returns the folder of the released source. The folder stays between runs, since Go's build cache goes by path.
func unpack() (string, error) {
	moduleFile, err := run(exec.Command("go", "env", "GOMOD"))
	if err != nil {
		return "", err
	}
	root := filepath.Dir(strings.TrimSpace(string(moduleFile)))
	if exec.Command("git", "-C", root, "cat-file", "-e", Commit).Run() != nil {
		return "", errNoCommit
	}
	dir := filepath.Join(root, ".tools", "released", Commit)
	if paths.Exists(dir) {
		return dir, nil
	}

	archive, err := run(exec.Command("git", "-C", root, "archive", Commit))
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return "", err
	}
	partial, err := os.MkdirTemp(filepath.Dir(dir), "partial")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(partial)
	tar := exec.Command("tar", "-xf", "-", "-C", partial)
	tar.Stdin = bytes.NewReader(archive)
	if _, err := run(tar); err != nil {
		return "", err
	}
	err = os.Rename(partial, dir)
	if paths.Exists(dir) { // The tests of another package may have been first.
		return dir, nil
	}
	return "", err
}

// build runs a go command on cmd/docsync. It keeps the tests' GOFLAGS, so that it can use their compiled libraries.
func build(folder string, words ...string) (string, error) {
	dir, err := source()
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, folder, "docsync")
	cmd := exec.Command("go", append(words, "-o", path, "./cmd/docsync")...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOWORK=off")
	_, err = run(cmd)
	return path, err
}

func run(cmd *exec.Cmd) ([]byte, error) {
	var complaints strings.Builder
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", cmd, err, &complaints)
	}
	return out, nil
}
