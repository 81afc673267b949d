package gitclose

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"testing"
)

// TestMain lets the test binary play a hook, or a process to be killed.
func TestMain(m *testing.M) {
	role := os.Getenv("GITCLOSE_TEST_ROLE")
	if role == "" {
		os.Exit(m.Run())
	}
	if err := play(context.Background(), role); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func play(ctx context.Context, role string) error {
	r, err := Open(ctx, "notes", nil)
	if err != nil {
		return err
	}
	r.reached = func(step string) {
		if step == os.Getenv("GITCLOSE_TEST_STOP") {
			fmt.Println("stopped")
			_, _ = io.Copy(io.Discard, os.Stdin)
		}
	}
	switch role {
	case "commit":
		_, err = r.Commit(ctx, change(doc, "new\n"))
		return err
	case "stage":
		return r.Stage(ctx, change(doc, "new\n").Changes)
	}

	// As a hook, it takes the line "twice" out of every staged file.
	paths, err := r.Staged(ctx)
	if err != nil {
		return err
	}
	var changes []Change
	for _, path := range paths {
		staged, err := r.Read(ctx, Index, path)
		if err != nil {
			return err
		}
		changes = append(changes, Change{Path: path, Content: bytes.ReplaceAll(staged.Content, []byte("twice\n"), nil), Base: &staged})
	}
	return r.Stage(ctx, changes)
}

func (f *fixture) testBinary() string {
	name, err := os.Executable()
	f.must(err)
	return name
}
