package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/mod/semver"

	"docsync/gitclose"
	"docsync/internal/errcode"
	"docsync/internal/occupancy"
	"docsync/internal/paths"
	"docsync/internal/workspace"
	"docsync/ipc"
)

// idleLife is how long a daemon that a client started stays with nothing to do.
func idleLife(tree workspace.Tree) time.Duration {
	isLinked := tree.Repo != nil && tree.Repo.GitDir != tree.Repo.CommonDir
	if isLinked && runtime.GOOS == "windows" { // `git worktree remove` fails there while the store is open
		return 5 * time.Second
	}
	return 10 * time.Minute
}

// Find returns the tree of a folder as its daemon sees it, whatever git variables a hook has set.
func Find(ctx context.Context, dir string, env []string) (workspace.Tree, error) {
	return workspace.Find(ctx, dir, gitclose.WithoutRepositoryEnv(env))
}

// FindFile is Find for a document, and also returns its name in the tree.
func FindFile(ctx context.Context, file string, env []string) (workspace.Tree, string, error) {
	return workspace.FindFile(ctx, file, gitclose.WithoutRepositoryEnv(env))
}

// connectTo is how the engine reaches the daemon of another tree.
func connectTo(ctx context.Context, dir string, env []string, handle ipc.Handler) (*ipc.Conn, error) {
	tree, err := Find(ctx, dir, env)
	if err != nil {
		return nil, err
	}
	conn, _, err := Connect(ctx, tree, env, handle)
	return conn, err
}

// Connect reaches the tree's daemon. It starts one if none runs, and replaces an older one that is idle.
func Connect(ctx context.Context, tree workspace.Tree, env []string, handle ipc.Handler) (*ipc.Conn, ipc.Endpoint, error) {
	if err := tree.Servable(); err != nil {
		return nil, ipc.Endpoint{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	tree = tree.AgreeOnState(ctx)
	const patience = time.Second / 2 // for a daemon that is just leaving
	var unreachable time.Time
	for {
		conn, endpoint, err := dial(ctx, tree, env, handle)
		switch {
		case conn != nil:
			return conn, endpoint, nil
		case errors.Is(err, errNotRunning):
			err = start(ctx, tree, env)
		case errors.Is(err, errNotListening):
			err = ctx.Err()
		case unreachable.IsZero():
			unreachable, err = time.Now(), nil
		case time.Since(unreachable) < patience:
			err = nil
		}
		if e, ok := errors.AsType[*ipc.Error](err); ok {
			return nil, endpoint, e
		} else if err != nil {
			return nil, endpoint, ipc.Errorf(errcode.NoDaemon, "In an agent's sandbox, use the tools of `docsync mcp`, which runs outside it. Otherwise try `docsync serve`, which shows what is wrong.",
				"docsync can neither reach nor start its daemon: %v", err)
		}
		time.Sleep(2 * time.Millisecond)
	}
}

var (
	errNotRunning   = errors.New("no daemon runs")
	errNotListening = errors.New("the daemon is starting or stopping")
)

// running reports whether a daemon holds the tree's lock. Its address is not trusted otherwise.
func running(tree workspace.Tree) bool {
	lock := flock.New(filepath.Join(tree.StateDir, lockFile))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

// Running returns the address of the tree's daemon, if one runs, and starts none.
// The address is empty while the daemon is starting or stopping.
func Running(tree workspace.Tree) (endpoint ipc.Endpoint, runs bool) {
	if runs = running(tree); runs {
		data, _ := os.ReadFile(filepath.Join(tree.StateDir, endpointFile))
		_ = json.Unmarshal(data, &endpoint)
	}
	// A copy of a tree has the address of the original's daemon, until its own daemon has replaced that.
	if paths.Exists(endpoint.Root) && tree.IsOther(endpoint.Root) {
		return ipc.Endpoint{}, runs
	}
	return endpoint, runs
}

// dial greets the running daemon, and has it stop if it is to be replaced.
func dial(ctx context.Context, tree workspace.Tree, env []string, handle ipc.Handler) (*ipc.Conn, ipc.Endpoint, error) {
	endpoint, runs := Running(tree)
	if !runs {
		return nil, endpoint, errNotRunning
	} else if endpoint.URL == "" {
		return nil, endpoint, errNotListening
	}
	conn, err := ipc.Dial(ctx, endpoint, handle)
	if err != nil {
		return nil, endpoint, err
	}
	var hello ipc.HelloResult
	var stop stopResult
	err = conn.Call(ctx, "hello", ipc.HelloParams{Env: occupancy.Introduce(env)}, &hello)
	isOlder := semver.Compare("v"+hello.Version, "v"+Version) < 0
	hasMoved := hello.Root != tree.Root && !tree.IsAt(hello.Root) // its daemon is about to notice
	if err == nil && (isOlder || hasMoved) {
		if err = conn.Call(ctx, "stop", stopParams{IfIdle: !hasMoved}, &stop); err == nil && stop.Stopping {
			<-conn.Done()
			err = errNotListening
		}
	}
	if err == nil && hello.Protocol > ipc.Protocol {
		err = ipc.Errorf(errcode.NoDaemon, "Use the newer program, or end its daemon with `docsync stop`.",
			"the daemon is version %s, whose protocol this program, version %s, does not know", hello.Version, Version)
	}
	if err != nil {
		conn.Close()
		return nil, endpoint, err
	}
	return conn, endpoint, nil
}

// start runs a daemon, unless another client is first, and waits until it listens.
func start(ctx context.Context, tree workspace.Tree, env []string) error {
	if err := tree.MakeStateDir(); err != nil {
		return err
	}
	starting := flock.New(filepath.Join(tree.StateDir, "start.lock"))
	defer starting.Close()
	if _, err := starting.TryLockContext(ctx, 2*time.Millisecond); err != nil || running(tree) {
		return err
	}
	program, err := os.Executable()
	if err != nil {
		return err
	}
	endpointPath := filepath.Join(tree.StateDir, endpointFile)
	os.Remove(endpointPath)
	log, err := os.OpenFile(filepath.Join(tree.StateDir, "daemon.log"), os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(program, "serve", "--json", "--idle", idleLife(tree).String(), tree.Root)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = filepath.VolumeName(tree.Root)+string(filepath.Separator), gitclose.WithoutRepositoryEnv(env), log, log
	detach(cmd)
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	for {
		if _, err := os.Stat(endpointPath); err == nil {
			return nil
		}
		select {
		case <-time.After(time.Millisecond):
		case <-ctx.Done():
			return ctx.Err()
		case err := <-exited:
			if running(tree) || err == nil {
				return nil
			}
			return lastWords(log.Name(), err)
		}
	}
}

// lastWords returns the error that a daemon logged before it exited. Only one
// with a remedy of its own is an [*ipc.Error], which Connect passes on as it is.
func lastWords(log string, exit error) error {
	output, _ := os.ReadFile(log)
	var said struct{ Error *ipc.Error }
	switch {
	case len(output) == 0:
		return fmt.Errorf("%w, with nothing in %s: its disk may be full", exit, log)
	case json.Unmarshal(output, &said) != nil || said.Error == nil:
		return errors.New(strings.TrimSpace(exit.Error() + " " + string(output)))
	case said.Error.Code == errcode.Failed:
		return errors.New(said.Error.Message)
	}
	return said.Error
}

// Stop ends the tree's daemon and waits until it has gone. It reports whether one ran.
func Stop(ctx context.Context, tree workspace.Tree) (bool, error) {
	if err := tree.NoCopy(); err != nil { // the daemon that a copy can reach is the original's
		return false, err
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	ran, token := false, ""
	for ; ; time.Sleep(2 * time.Millisecond) {
		endpoint, runs := Running(tree)
		if !runs {
			break
		}
		ran = true
		if ctx.Err() != nil {
			return true, ipc.Errorf(errcode.NoDaemon, "End the process that "+filepath.Join(tree.StateDir, endpointFile)+" names.", "the daemon does not stop")
		} else if endpoint.URL == "" {
			continue
		} else if token != "" && endpoint.Token != token {
			break // an editor has started the next one already
		}
		if conn, err := ipc.Dial(ctx, endpoint, nil); err == nil {
			_ = conn.Call(ctx, "stop", nil, nil) // it may leave before it answers
			conn.Close()
			token = endpoint.Token
		}
	}
	return ran, nil
}
