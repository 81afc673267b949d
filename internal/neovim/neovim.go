// Package neovim installs the Neovim plugin.
package neovim

import (
	"cmp"
	"path/filepath"
	"runtime"

	"docsync/editors/nvim"
	"docsync/internal/config"
	"docsync/internal/folder"
	"docsync/internal/process"
)

// Folder returns where the plugin goes in Neovim's data folder, or "" if the environment does not say.
func Folder(env []string) string {
	data, app := config.UserDir(env, "XDG_DATA_HOME", ".local/share"), cmp.Or(process.Getenv(env, "NVIM_APPNAME"), "nvim")
	if data == "" || !filepath.IsLocal(app) {
		return ""
	}
	if runtime.GOOS == "windows" {
		app += "-data"
	}
	return filepath.Join(data, app, "site", "pack", "docsync", "start", "docsync")
}

// Install puts the plugin into its [Folder], in place of any older copy.
func Install(dir string) error {
	// Neovim loads only what is under start.
	return folder.Replace(dir, filepath.Join(dir, "..", ".."), nvim.Files)
}
