package live

import "docsync/patch"

// Mirror returns the buffer of the editor on a connection, and its sequence number.
// It is nil if that editor has not opened the file, or has been asked to open it again.
func (f *File) Mirror(peer Peer) (*patch.Document, int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	e := f.editorOn(peer)
	if e == nil || !e.trusted() {
		return nil, 0
	}
	return e.document(), e.seq
}
