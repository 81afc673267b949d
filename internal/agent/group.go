package agent

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
)

// RunInGroup runs a command that is no agent. If ctx ends or this process dies
// first, the command's children end with it; what a finished command has left
// running stays. The error holds the end of the output.
func RunInGroup(ctx context.Context, cmd *exec.Cmd) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	var output tail
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &output, &output, grace
	// With a pipe, what the command leaves running would die at its next output.
	file, _ := os.CreateTemp("", "docsync-output")
	if file != nil {
		cmd.Stdout, cmd.Stderr = file, file
		if os.Remove(file.Name()) != nil { // Windows lets go of it only once it is closed
			defer os.Remove(file.Name())
		}
		defer file.Close()
	}
	g, err := startGroup(cmd)
	if err != nil {
		return err
	}
	exited := make(chan struct{})
	go func() {
		err = cmd.Wait()
		close(exited)
	}()
	select {
	case <-exited:
		if g.release(); err == nil || errors.Is(err, exec.ErrWaitDelay) {
			return nil
		}
	case <-ctx.Done():
		g.terminate()
		await(exited)
		g.kill()
		<-exited
		err = cmp.Or(err, ctx.Err()) // it may answer the signal with success
	}
	if info, unknown := file.Stat(); unknown == nil {
		const end = 64 << 10
		_, _ = io.Copy(&output, io.NewSectionReader(file, max(0, info.Size()-end), end))
	}
	return errors.New(strings.TrimSpace(err.Error() + "\n" + output.String()))
}
