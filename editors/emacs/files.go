// Package emacs carries the Emacs package, so that the program can install it.
package emacs

import "embed"

// Files has the package's code in lisp, and in package what makes Emacs load it at startup.
//
//go:embed lisp/*.el package/*.el
var Files embed.FS
