// Package daemon runs the one process that owns a work tree, and finds or starts it for a client.
package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"docsync/gitclose"
	"docsync/internal/api"
	"docsync/internal/config"
	"docsync/internal/engine"
	"docsync/internal/errcode"
	"docsync/internal/occupancy"
	"docsync/internal/paths"
	"docsync/internal/workspace"
	"docsync/ipc"
)

// Version is the program's. A release build sets it.
var Version = "0.2.0"

const (
	lockFile     = "daemon.lock"
	endpointFile = "endpoint.json"
)

type daemon struct {
	tree     workspace.Tree
	inPlace  func() bool // whether the tree and its state are still where they were
	env      []string
	engine   *engine.Engine
	stop     context.CancelFunc
	envs     sync.Map // each connection's environment
	requests atomic.Int64
	used     atomic.Bool
}

// stopParams is for the method "stop".
type stopParams struct {
	// IfIdle leaves a daemon alone that is running an agent or a request.
	IfIdle bool `json:"if_idle"`
}

type stopResult struct {
	Stopping bool `json:"stopping"`
}

// Serve owns a tree until ctx ends, a client says stop, the tree is gone, or it
// has had nothing to do for idle, unless that is 0. It calls ready once it listens.
func Serve(ctx context.Context, tree workspace.Tree, idle time.Duration, ready func(ipc.Endpoint)) error {
	if err := tree.Servable(); err != nil {
		return err
	}
	tree = tree.AgreeOnState(ctx)
	if err := errors.Join(tree.MakeStateDir(), os.Chmod(tree.StateDir, 0o700)); err != nil {
		return err
	}
	lock, err := takeLock(ctx, tree)
	if err != nil {
		return err
	}
	defer lock.Close()
	inPlace, err := watchPlace(tree, lock.Path())
	if err != nil {
		return err
	}
	endpointPath := filepath.Join(tree.StateDir, endpointFile)
	os.Remove(endpointPath)

	d := &daemon{tree: tree, inPlace: inPlace, env: occupancy.Unmark(gitclose.WithoutRepositoryEnv(os.Environ()))}
	ctx, d.stop = context.WithCancel(ctx)
	defer d.stop()
	if d.engine, err = engine.Open(tree, d.env, connectTo); err != nil {
		return err
	}
	defer d.engine.Close()
	d.rememberSettings(d.env)
	server := &ipc.Server{Handler: d.handle, Refused: d.refused}
	endpoint, err := server.Listen()
	if err != nil {
		return err
	}
	defer server.Close()
	endpoint.PID, endpoint.Root = os.Getpid(), tree.Root
	if err := publish(endpointPath, endpoint); err != nil {
		return err
	}
	ready(endpoint)

	d.await(ctx, server, idle)
	if inPlace() {
		os.Remove(endpointPath)
	}
	d.engine.Halt()
	return nil
}

// watchPlace returns a function that reports whether the root and the lock are still the same files.
// If the state folder is deleted, another daemon can take a new lock. If the tree is moved, another
// tree can take its path. Either way this daemon must go.
//
// RACE: requests ask this first, but work that goes on by itself does not. For half a second
// after a move, a held write can land in an exact copy that has been put at the old path.
func watchPlace(tree workspace.Tree, lock string) (func() bool, error) {
	locked, err := os.Stat(lock)
	if err != nil {
		return nil, err
	}
	root, err := os.Stat(tree.Root)
	if err != nil {
		return nil, err
	}
	isStill := func(path string, was os.FileInfo) bool {
		now, err := os.Stat(path)
		return err == nil && os.SameFile(was, now)
	}
	return func() bool { return isStill(lock, locked) && isStill(tree.Root, root) && tree.IsAt(tree.Root) }, nil
}

func takeLock(ctx context.Context, tree workspace.Tree) (*flock.Flock, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Second) // clients hold it for an instant to look
	defer cancel()
	lock := flock.New(filepath.Join(tree.StateDir, lockFile))
	_, err := lock.TryLockContext(ctx, 2*time.Millisecond)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, ipc.Errorf(errcode.AlreadyRunning, "Use it, or end it with `docsync stop`.", "a daemon already serves %s", tree.Root)
	}
	return lock, err
}

// publish writes the address in one step, so that no client reads half of it.
func publish(path string, endpoint ipc.Endpoint) error {
	data, _ := json.Marshal(endpoint)
	if err := os.WriteFile(path+".new", data, 0o600); err != nil {
		return err
	}
	return paths.Rename(path+".new", path)
}

// await returns when it is time to leave.
func (d *daemon) await(ctx context.Context, server *ipc.Server, idle time.Duration) {
	tick := time.NewTicker(time.Second / 2)
	defer tick.Stop()
	repository := nearestGit(d.tree.Root)
	for lastUse := time.Now(); d.inPlace() && (idle == 0 || time.Since(lastUse) < idle); {
		select {
		case <-ctx.Done():
			return
		case <-d.engine.Done():
			return
		case <-tick.C:
		}
		_, work := d.engine.Busy()
		isAtRest := !work && d.requests.Load() == 0
		if isAtRest && d.tree.Repo == nil && nearestGit(d.tree.Root) != repository {
			return // after `git init` commands go to another daemon, and editors must follow them
		}
		wasUsed := d.used.Swap(false)
		isWanted := server.Clients() > 0 || d.engine.KeepsAgents()
		if wasUsed || work || isWanted {
			lastUse = time.Now()
		}
	}
}

// nearestGit returns the folder at or above dir that has a .git, else the top one.
func nearestGit(dir string) string {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			break
		}
	}
	return dir
}

func (d *daemon) handle(ctx context.Context, conn *ipc.Conn, method string, params json.RawMessage) (any, error) {
	d.used.Store(true)
	switch method {
	case "hello":
		var hello ipc.HelloParams
		if err := api.Decode(params, &hello); err != nil {
			return nil, err
		}
		if hello.Env != nil {
			d.rememberSettings(hello.Env)
			d.envs.Store(conn, gitclose.WithoutRepositoryEnv(occupancy.New(d.tree).Admit(hello.Env)))
			context.AfterFunc(ctx, func() { d.envs.Delete(conn) })
		}
		return ipc.HelloResult{Protocol: ipc.Protocol, Version: Version, Root: d.tree.Root}, nil
	case "stop":
		var p stopParams
		if err := api.Decode(params, &p); err != nil {
			return stopResult{}, err
		}
		runsAgents, _ := d.engine.Busy()
		isBusy := runsAgents || d.requests.Load() > 0
		if p.IfIdle && isBusy {
			return stopResult{}, nil
		}
		d.stop()
		return stopResult{true}, nil
	}
	// A keystroke touches only the mirror, and must not cost a look at the disk.
	if !strings.HasPrefix(method, "editor/") && !d.inPlace() {
		d.stop()
		conn.Close() // a client then asks the next daemon, as after a crash
		return nil, ipc.ErrClosed
	}
	d.requests.Add(1)
	defer d.requests.Add(-1)
	env := d.env
	if own, ok := d.envs.Load(conn); ok {
		env = own.([]string)
	}
	return d.engine.Guard(method, func() (any, error) { return api.Serve(ctx, d.engine, conn, env, method, params) })
}

// rememberSettings notes where a client's settings are, for later clients whose environment does not say.
func (d *daemon) rememberSettings(env []string) {
	if err := config.Remember(env, d.tree.CommonDir()); err != nil {
		d.engine.Log("", "error", map[string]any{"doing": "noting where the settings are", "message": err.Error()})
	}
}

func (d *daemon) refused(method string, params json.RawMessage) {
	var p struct{ Path string }
	_ = json.Unmarshal(params, &p) // only to say which document
	d.engine.Log(p.Path, errcode.FullContentIPCDisabled, map[string]any{"method": method[:min(len(method), 100)]})
}
