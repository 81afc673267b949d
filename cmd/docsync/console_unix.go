//go:build unix

package main

import "os"

// enableEscapes reports whether a terminal obeys escape codes, as all do here.
func enableEscapes(*os.File) bool { return true }
