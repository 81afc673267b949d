package config

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"docsync/internal/paths"
	"docsync/internal/process"
)

// A client can lack XDG_CONFIG_HOME although the person has set it: an agent strips the environment of an
// MCP server, and an editor that the desktop starts never had it. So the folder's path is noted, in the
// repository and in the home folder, and such a client still obeys what that folder's settings forbid.
//
// The note may just as well be from a single trial with other settings. It therefore only makes docsync
// more careful, and never supplies an agent, a set-up command or a place to deliver to.
const folderNote = "config-folder"

// usualFolderNote has the config folder under the home folder, for a client that lacks even HOME. It is
// a note of its own, since a client that has only HOME must not replace the folder that the person names.
const usualFolderNote = "usual-config-folder"

// Remember notes the config folder of a client's environment.
// commonDir is "" outside a repository. It fails only if no note could be written.
func Remember(env []string, commonDir string) error {
	folder := process.Getenv(env, configVariable)
	if !filepath.IsAbs(folder) {
		return rememberUsualFolder(env, commonDir)
	}
	var notes []string
	if paths.Exists(commonDir) { // a git dir that has been moved is not made again
		notes = append(notes, repositoryNote(commonDir, folderNote))
	}
	if note := homeNote(env); note != "" {
		notes = append(notes, note)
	}
	var failures []error
	for _, note := range notes {
		if err := updateNote(note, folder); err != nil {
			failures = append(failures, err)
		}
	}
	if len(failures) < len(notes) {
		return nil
	}
	return errors.Join(failures...)
}

func rememberUsualFolder(env []string, commonDir string) error {
	folder := Folder(env)
	if !hasSettings(folder) || !paths.Exists(commonDir) {
		return nil
	}
	return updateNote(repositoryNote(commonDir, usualFolderNote), folder)
}

func updateNote(note, folder string) error {
	noted := readNote(note)
	wouldLoseSettings := hasSettings(noted) && !hasSettings(folder)
	if noted == folder || wouldLoseSettings {
		return nil
	}
	return WriteNote(note, folder)
}

// RememberedFile returns the settings file in the folder that [Remember] has noted, for a
// client that names no folder itself. It is "" if there is none, or if the client reads it anyway.
func RememberedFile(env []string, commonDir string) string {
	if namesFolder(env) || commonDir == "" { // outside a repository nothing is committed
		return ""
	}
	ownFolder := Folder(env)
	notes := []string{repositoryNote(commonDir, folderNote), homeNote(env)}
	if ownFolder == "" {
		notes = append(notes, repositoryNote(commonDir, usualFolderNote))
	}
	for _, note := range notes {
		folder := readNote(note)
		if !hasSettings(folder) {
			continue
		}
		if folder == ownFolder {
			return ""
		}
		return fileIn(folder)
	}
	return ""
}

// OtherFolders returns the config folders that [Remember] has noted in a repository, and that a
// client which names none would not look in. Git has settings there too.
func OtherFolders(env []string, commonDir string) (folders []string) {
	if namesFolder(env) {
		return nil
	}
	for _, note := range []string{repositoryNote(commonDir, folderNote), homeNote(env)} {
		folder := readNote(note)
		if filepath.IsAbs(folder) && folder != Folder(env) {
			folders = append(folders, folder)
		}
	}
	return slices.Compact(folders)
}

func namesFolder(env []string) bool { return filepath.IsAbs(process.Getenv(env, configVariable)) }

func repositoryNote(commonDir, name string) string { return filepath.Join(commonDir, "docsync", name) }

// homeNote is "" without a home.
func homeNote(env []string) string {
	if SharedDir(env) == "" {
		return ""
	}
	return filepath.Join(SharedDir(env), folderNote)
}

func readNote(note string) string {
	folder, _ := os.ReadFile(note) // most people never have one
	return string(folder)
}

func hasSettings(folder string) bool { return filepath.IsAbs(folder) && paths.Exists(fileIn(folder)) }
