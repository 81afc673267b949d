package runner

import (
	"docsync/internal/words"
	"docsync/ipc"
)

// changeWork changes what the run shows beside its answer. A Work that has been shown never changes.
func (r *run) changeWork(p ipc.Progress, change func(*ipc.Work)) {
	r.mu.Lock()
	var work ipc.Work
	if r.work != nil {
		work = *r.work
	}
	r.mu.Unlock()
	change(&work)
	work.Summary = words.Work(work)
	p.Work = &work
	r.update(p, func() { r.work = &work })
	r.showSoon()
}

func (r *run) notice(text string) {
	r.recorder.change(func(record *ipc.ShowResult) { record.Notices = bounded(record.Notices, text) })
	r.changeWork(ipc.Progress{Notice: text}, func(w *ipc.Work) { w.Notice = text })
}

func (r *run) plan(steps []ipc.Step) {
	r.recorder.change(func(record *ipc.ShowResult) { record.Plan = steps })
	r.changeWork(ipc.Progress{}, func(w *ipc.Work) { w.Plan = steps })
}

func (r *run) usage(usage ipc.Usage) {
	r.recorder.change(func(record *ipc.ShowResult) { record.Usage = &usage })
	r.changeWork(ipc.Progress{}, func(w *ipc.Work) { w.Usage = &usage })
}

// workAfterwards returns what is still worth showing when the agent has ended, or nil.
func (r *run) workAfterwards() *ipc.Work {
	_, _, _, work := r.Status()
	if work == nil || work.Usage == nil {
		return nil
	}
	return &ipc.Work{Usage: work.Usage, Summary: words.Usage(work.Usage)}
}
