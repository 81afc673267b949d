//go:build unix

package paths

import "os"

// OpenShared opens a file to read, and keeps no other program from writing, moving or removing it.
func OpenShared(path string) (*os.File, error) { return os.Open(path) }

// IsLocked reports whether an error says that another program has the file to itself, which only Windows allows.
func IsLocked(error) bool { return false }

func mayBeInUse(error) bool { return false }
