package gitclose_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"

	"docsync/gitclose"
)

func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	env := []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=Example", "GIT_COMMITTER_NAME=Example", "EMAIL=example@example.com",
	}
	initialise := exec.Command("git", "init", dir)
	initialise.Env = env
	if err := initialise.Run(); err != nil {
		log.Fatal(err)
	}

	repository, err := gitclose.Open(ctx, dir, env)
	if err != nil {
		log.Fatal(err)
	}
	base, err := repository.Read(ctx, "HEAD", "plan.md")
	if err != nil {
		log.Fatal(err)
	}
	// Both changes start from the same base, so the second would undo the first.
	for _, text := range []string{"Ship it.\n", "Wait.\n"} {
		_, err := repository.Commit(ctx, gitclose.Commit{
			Message: "Update the plan",
			Changes: []gitclose.Change{{Path: "plan.md", Content: []byte(text), Base: &base}},
		})
		if refusal, ok := errors.AsType[*gitclose.Refusal](err); ok {
			fmt.Println("refused:", refusal.Reason)
		} else if err != nil {
			log.Fatal(err)
		}
	}
	head, err := repository.Read(ctx, "HEAD", "plan.md")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(string(head.Content))
	// Output:
	// refused: stale
	// Ship it.
}
