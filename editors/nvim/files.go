// Package nvim carries the Neovim plugin, so that the program can install it.
package nvim

import "embed"

// Files is the plugin's folder.
//
//go:embed doc lua plugin
var Files embed.FS
