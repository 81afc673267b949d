package live

import "os"

// These are the parts of a safe write that differ between systems, for whoever has to replace a file that is no document.

// Exchange swaps the files at two names in one step, or returns errors.ErrUnsupported.
func Exchange(temporary, path string) error { return exchange(temporary, path) }

// IsOpenForWriting reports whether any program has the file open for writing, on systems that can tell.
func IsOpenForWriting(f *os.File) bool { return openForWriting(f) }

// KeepOwner gives a file the original's owner and group, as far as this user may.
func KeepOwner(f *os.File, original os.FileInfo) { keepOwner(f, original) }
