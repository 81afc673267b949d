//go:build unix

package paths

import "path/filepath"

// Resolve returns the name of something that exists, past any symlinks.
func Resolve(path string) (string, error) { return filepath.EvalSymlinks(path) }
