package runner

import (
	"slices"
	"time"

	"docsync/internal/task"
	"docsync/ipc"
)

type listener struct {
	notify func(method string, params any) error
}

// Status makes a run a [document.Agent].
func (r *run) Status() (name, activity string, permission *ipc.Permission, work *ipc.Work) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.agent, r.activity, r.permission, r.work
}

// notifyProgress never waits: a client that stops reading is dropped by its connection.
func notifyProgress(notify func(method string, params any) error, p ipc.Progress) {
	_ = notify("turn/progress", p)
}

// addressed returns progress with the run's document and turn filled in.
func (r *run) addressed(p ipc.Progress) ipc.Progress {
	p.Path, p.Turn = r.doc.Name(), r.turn
	p.File = r.runner.Desk.Tree.Path(p.Path)
	return p
}

// update changes what the run shows, and tells its listeners.
func (r *run) update(p ipc.Progress, change func()) {
	p = r.addressed(p)
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
	p.Permission = r.permission
	for _, l := range r.listeners {
		notifyProgress(l.notify, p)
	}
}

func (r *run) report(activity string) {
	r.update(ipc.Progress{Activity: activity}, func() { r.activity = activity })
	r.showSoon()
}

// statusPause spaces the reports that editors get of an agent's work. Each makes them redraw, and look for changed files.
const statusPause = 50 * time.Millisecond

// showSoon has the editors told of the run's status. Of many changes in quick succession they see only the last.
func (r *run) showSoon() {
	select {
	case r.statusChanged <- struct{}{}:
	default:
	}
}

// keepShown serves showSoon until the run ends, when [run.leave] shows the status once more.
func (r *run) keepShown() {
	for {
		select {
		case <-r.statusChanged:
			r.doc.Show()
			task.Sleep(r.ctx, statusPause)
		case <-r.ctx.Done():
			return
		}
	}
}

// listen brings a client up to date, and keeps it so until the function that it returns is called.
func (r *run) listen(notify func(method string, params any) error) (stop func()) {
	l, p := &listener{notify}, r.addressed(ipc.Progress{})
	r.mu.Lock()
	defer r.mu.Unlock()
	r.listeners = append(r.listeners, l)
	p.Text, p.Activity, p.Permission = r.text.String(), r.activity, r.permission
	p.Work = r.work
	if r.work != nil {
		p.Notice = r.work.Notice
	}
	notifyProgress(notify, p)
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.listeners = slices.DeleteFunc(r.listeners, func(other *listener) bool { return other == l })
	}
}
