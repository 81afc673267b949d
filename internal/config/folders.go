package config

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"

	"docsync/internal/process"
)

const (
	configVariable = "XDG_CONFIG_HOME"
	stateVariable  = "XDG_STATE_HOME"
)

// UserDir returns one of the user's folders: the one that an XDG variable
// names, else its usual place under the home folder. It is "" without a home.
func UserDir(env []string, variable, underHome string) string {
	if dir := process.Getenv(env, variable); filepath.IsAbs(dir) {
		return dir
	}
	if runtime.GOOS == "windows" {
		if variable == configVariable {
			return process.Getenv(env, "APPDATA")
		}
		return process.Getenv(env, "LOCALAPPDATA")
	}
	if home := process.Getenv(env, "HOME"); filepath.IsAbs(home) {
		return filepath.Join(home, underHome)
	}
	return ""
}

// Folder returns the user's folder for every program's settings, or "" without a home.
func Folder(env []string) string { return UserDir(env, configVariable, ".config") }

// StateDir returns docsync's folder for the user's state, or "" without a home.
func StateDir(env []string) string {
	states := UserDir(env, stateVariable, ".local/state")
	if states == "" {
		return ""
	}
	return filepath.Join(states, "docsync")
}

// SharedDir returns the folder for what all of a user's clients must agree on, or "" without a home.
// It is where [StateDir] is by default, since a client with a stripped environment knows of no other place.
func SharedDir(env []string) string { return StateDir(process.Without(env, stateVariable)) }

// WriteNote replaces a small file in one step, and makes its folder.
// Unlike a document's write, the last writer wins, and the tests of kills count no step here.
func WriteNote(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), "note")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(text)
	if err := errors.Join(err, draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
