package runner

import (
	"slices"
	"strings"

	"docsync/internal/errcode"
	"docsync/internal/store"
	"docsync/ipc"
)

// documentToApprove returns the name of the document that an `approve` with no path is for.
func (r *Runner) documentToApprove(p ipc.Params) (string, error) {
	// The requests are listed first. One stops waiting only after its answer's
	// receipt is stored, so a repeated call finds the request or the receipt.
	asking := r.documentsAsking(p.Request)
	answered, err := r.documentAnsweredWith(p.IdempotencyKey)
	switch {
	case err != nil:
		return "", r.Desk.Journal.Checked(err)
	case answered != "":
		return answered, nil
	case len(asking) == 0:
		return "", errNoRequest
	case len(asking) > 1:
		return "", ipc.Errorf(errcode.BadRequest, "Name the file. `docsync status` shows each request.",
			"%d documents have a request waiting: %s", len(asking), strings.Join(asking, ", "))
	}
	return asking[0], nil
}

// documentsAsking lists the documents that have an unanswered request: the one with that id, if an id is given.
func (r *Runner) documentsAsking(requestID string) (names []string) {
	for key := range r.asking.Range {
		if running := key.(*run); running.awaitsAnswerTo(requestID) {
			names = append(names, running.doc.Name())
		}
	}
	slices.Sort(names)
	return names
}

func (r *run) awaitsAnswerTo(requestID string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.permission == nil || r.decision == nil {
		return false
	}
	return requestID == "" || requestID == r.permission.ID
}

// documentAnsweredWith returns the name of the document that a key has been used for, or "".
func (r *Runner) documentAnsweredWith(key string) (string, error) {
	earlier, err := r.Store.Receipt(key)
	if err != nil || earlier.Document == 0 {
		return "", err
	}
	return r.nameOfDocument(earlier.Document)
}

// nameOfDocument returns "" if the store has none with that id.
func (r *Runner) nameOfDocument(id int64) (string, error) {
	documents, err := r.Store.Documents()
	if n := slices.IndexFunc(documents, func(d store.Summary) bool { return d.ID == id }); n >= 0 {
		return documents[n].Path, nil
	}
	return "", err
}
