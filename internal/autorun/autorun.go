// Package autorun starts a turn when the person saves a prompt that ends in
// "/send", while a client watches with --run. Package turn says whether one fires.
package autorun

import (
	"context"
	"slices"
	"sync"

	"docsync/internal/request"
	"docsync/internal/runner"
	"docsync/ipc"
)

// Autorun is safe for concurrent use.
type Autorun struct {
	Desk   *request.Desk
	Runner *runner.Runner

	mu       sync.Mutex
	watchers []*request.Call
}

// Subscribe has turns run with a caller's agent and environment, until ctx ends. The earliest caller counts.
func (a *Autorun) Subscribe(ctx context.Context, c request.Call) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.watchers = append(a.watchers, &c)
	context.AfterFunc(ctx, func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.watchers = slices.DeleteFunc(a.watchers, func(other *request.Call) bool { return other == &c })
	})
}

// Saved is told of each file that changes. It does not wait.
func (a *Autorun) Saved(name string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.watchers) == 0 {
		return
	}
	watcher, tasks := a.watchers[0], a.Runner.Tasks
	c := request.Call{Params: ipc.Params{Path: name, Agent: watcher.Agent}, Env: watcher.Env, Notify: a.announceRequests(name)}
	tasks.Go(func() { a.runIfAsked(tasks.Context(), watcher, c) })
}

func (a *Autorun) isWatched() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return len(a.watchers) > 0
}

func (a *Autorun) isSubscribed(watcher *request.Call) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Contains(a.watchers, watcher)
}

func (a *Autorun) runIfAsked(ctx context.Context, watcher *request.Call, c request.Call) {
	if !a.Desk.Tree.IsConversation(c.Path) {
		return
	}
	fires, err := a.fires(ctx, watcher, c)
	a.Desk.Journal.Error(c.Path, "looking for /send", err)
	if !fires {
		return
	}
	a.tell(c.Path, "started")
	if _, err := a.Runner.Run(ctx, c); err != nil {
		a.tell(c.Path, err.Error()+". "+ipc.AsError(err).Hint)
		return
	}
	a.tell(c.Path, "answered")
}

func (a *Autorun) tell(name, message string) {
	a.Desk.Documents.Feed.Send(ipc.WatchEvent{Event: "turn", Path: name, Message: message})
}

// announceRequests takes a run's progress, and tells the watchers once of each permission request.
func (a *Autorun) announceRequests(name string) func(method string, params any) error {
	var announced string
	return func(_ string, params any) error {
		progress, _ := params.(ipc.Progress)
		if asked := progress.Permission; asked != nil && asked.ID != announced {
			announced = asked.ID
			a.tell(name, "the agent asks: "+asked.Title+". `docsync status FILE` shows the request, and how to answer it.")
		}
		return nil
	}
}
