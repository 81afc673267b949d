package config

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/google/uuid"

	"docsync/internal/live"
	"docsync/internal/paths"
)

// EditFile changes a file's text in one step, or makes the file. If someone saves it meanwhile, their text is edited.
func EditFile(path string, edit func(text string) (string, error)) error {
	const tries = 10
	for range tries {
		try := editExisting
		if !paths.Exists(path) {
			try = editMissing
		}
		if done, err := try(path, edit); done || err != nil {
			return err
		}
	}
	return errors.New("another program keeps changing it")
}

func editMissing(path string, edit func(string) (string, error)) (done bool, err error) {
	text, err := edit("")
	if err != nil {
		return false, err
	}
	err = live.Create(path, uuid.NewString(), []byte(text), 0o600) // Settings can hold tokens.
	if errors.Is(err, os.ErrExist) && paths.Exists(path) {
		return false, nil
	}
	return err == nil, err
}

func editExisting(path string, edit func(string) (string, error)) (done bool, err error) {
	path, err = filepath.EvalSymlinks(path)
	if err != nil {
		return false, err
	}
	old, err := os.ReadFile(path)
	if err != nil {
		return false, err
	}
	text, err := edit(string(old))
	if err != nil {
		return false, err
	}
	if text == string(old) {
		return true, nil
	}
	// Replacing a file needs no permission to write it, so that is looked at here.
	if info, err := os.Stat(path); err == nil && info.Mode()&0o200 == 0 {
		return false, errors.New("it is read-only")
	}
	return live.Replace(path, uuid.NewString(), old, []byte(text))
}
