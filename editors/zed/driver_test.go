//go:build editors && linux

package zed_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"docsync/editors/scenarios"
	"docsync/internal/testing/witness"
	"docsync/ipc"
)

type object = map[string]any

// A driver sends Zed keys and reads its buffers. It cannot read the screen, so it plays only the scenarios about text.
type driver struct {
	scenarios.Driver // nil, for what those do not need

	place   *scenarios.Place
	witness *witness.Witness
	display string
	shown   string // the file's path
}

// unusual are the characters that the scenarios type and X's keyboard lacks. Each is given a key in Zed.
var unusual = []rune("é😀👨‍👩👧日本語字")

func keyFor(char rune) string {
	if n := slices.Index(unusual, char); n >= 0 {
		return fmt.Sprintf("ctrl+alt+%c", 'a'+n)
	}
	if char == '\n' {
		return "Return"
	}
	return fmt.Sprintf("0x%x", char)
}

const (
	pingKey    = "F12"
	confirmKey = "F6" // unlike Enter, it does nothing until the menu is open
	reloadKey  = "F7"
	closeKey   = "F8"
)

func keymap() []object {
	bindings := object{"f6": "editor::ConfirmCodeAction", "f7": "editor::ReloadFile", "f8": []any{"pane::CloseAllItems", object{"save_intent": "skip"}}}
	for _, char := range unusual {
		bindings[strings.ReplaceAll(keyFor(char), "+", "-")] = []string{"editor::HandleInput", string(char)}
	}
	return []object{{"context": "Editor", "bindings": bindings}}
}

// settings have the witness borrow the name of a server that Zed knows.
func settings(witness object) object {
	const borrowed = "typescript-language-server"
	return object{
		"languages": object{"Markdown": object{"language_servers": []string{"docsync", borrowed}, "format_on_save": "off", "prettier": object{"allowed": false}}},
		"lsp":       object{borrowed: object{"binary": witness}},
		// So that the witness sees every file.
		"file_types": object{"Markdown": []string{"txt"}},

		"document_symbols": "on", "document_folding_ranges": "on",

		"go_to_definition_fallback": "none", "show_completions_on_input": false, "cursor_blink": false,
		"session": object{"trust_all_worktrees": true}, "project_panel": object{"starts_open": false},
		"auto_update": false, "disable_ai": true, "auto_install_extensions": object{"html": false},
		"telemetry": object{"diagnostics": false, "metrics": false},
	}
}

func start(t *testing.T, place *scenarios.Place) scenarios.Driver {
	place.Provide(t, "xdotool", "xkbcomp")
	d := &driver{place: place, witness: witness.New(t), display: startX(t)}
	put := func(name string, data []byte, err error) {
		need(t, err)
		path := filepath.Join(place.Home, name)
		need(t, os.MkdirAll(filepath.Dir(path), 0o700))
		need(t, os.WriteFile(path, data, 0o600))
	}
	put(".profile", []byte("PATH='"+place.Bin+"'\n"), nil) // Zed asks a login shell
	self, err := os.Executable()
	need(t, err)
	data, err := json.Marshal(settings(object{"path": self, "arguments": d.witness.Arguments()}))
	put(".config/zed/settings.json", data, err)
	data, err = json.Marshal(keymap())
	put(".config/zed/keymap.json", data, err)
	const installed = ".local/share/zed/extensions/installed/docsync/"
	data, err = os.ReadFile(*extension)
	put(installed+"extension.wasm", data, err)
	data, err = os.ReadFile("extension.toml")
	put(installed+"extension.toml", append(data, "\n[lib]\nkind = \"Rust\"\nversion = \"0.7.0\"\n"...), err) // as Zed's own build adds

	editor := d.command(filepath.Join(*zed, "lib/zed/zed-editor"), place.Repo)
	log, err := os.Create(filepath.Join(place.Home, "zed.log"))
	need(t, err)
	editor.Stdout, editor.Stderr = log, log
	need(t, editor.Start())
	t.Cleanup(func() {
		end(editor)
		log.Close()
		if t.Failed() {
			printed, _ := os.ReadFile(log.Name())
			logged, _ := os.ReadFile(filepath.Join(place.Home, ".local/share/zed/logs/Zed.log"))
			t.Logf("%s%s", printed, logged)
		}
	})
	// With no graphics card a large window is slow to draw, and with no window manager none has the focus.
	need(t, until("Zed's window", func() bool {
		return d.xdotool("search", "--onlyvisible", "--class", "zed", "windowmove", "0", "0", "windowsize", "640", "400", "windowfocus") == nil
	}))
	return d
}

func startX(t *testing.T) (display string) {
	server := exec.Command("Xvfb", "-displayfd", "1", "-screen", "0", "640x400x24", "-nolisten", "tcp")
	out, err := server.StdoutPipe()
	need(t, err)
	need(t, server.Start())
	t.Cleanup(func() { end(server) })
	number, err := bufio.NewReader(out).ReadString('\n')
	need(t, err)
	return ":" + strings.TrimSpace(number)
}

func end(program *exec.Cmd) {
	_ = program.Process.Signal(syscall.SIGTERM) // it may have gone
	_ = program.Wait()
}

func (d *driver) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = d.place.Repo
	// Without a Vulkan driver Zed draws with OpenGL, which Xvfb can show.
	cmd.Env = append([]string{"DISPLAY=" + d.display, "SHELL=/bin/sh", "ZED_ALLOW_EMULATED_GPU=1", "ZED_ALLOW_ROOT=true", "VK_ICD_FILENAMES=" + os.DevNull}, d.place.Env...)
	return cmd
}

func (d *driver) xdotool(args ...string) error { return d.command("xdotool", args...).Run() }

func until(what string, condition func() bool) error {
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			return errors.New("gave up waiting for " + what)
		}
	}
	return nil
}

// keys returns once the witness has heard of all that they did.
func (d *driver) keys(keys ...string) error {
	_, before := d.witness.Counts()
	if err := d.xdotool(slices.Concat([]string{"key"}, keys, []string{pingKey})...); err != nil {
		return err
	}
	return until("Zed to take the keys", func() bool { _, pings := d.witness.Counts(); return pings > before })
}

func (d *driver) Reset() error {
	if *pictures != "" {
		picture := filepath.Join(*pictures, filepath.Base(d.shown)+".png")
		if err := d.command("import", "-window", "root", picture).Run(); err != nil {
			return err
		}
	}
	if err := d.xdotool("key", "Escape", closeKey); err != nil {
		return err
	}
	return until("the files to close", func() bool { open, _ := d.witness.Counts(); return open == 0 })
}

func (d *driver) Open(path string) error {
	d.shown = path
	if out, err := d.command(filepath.Join(*zed, "bin/zed"), "--add", path).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	if err := until(path+" to open", func() bool { _, err := d.Text(path); return err == nil }); err != nil {
		return err
	}
	return d.keys()
}

func (d *driver) Type(text string) error {
	var keys []string
	for _, char := range text {
		keys = append(keys, keyFor(char))
	}
	return d.keys(keys...)
}

func (d *driver) Press(key scenarios.Key) error {
	// The scenarios that Zed plays undo and redo everything, which would take minutes with a frame drawn for each step.
	held := func(key string) error { return d.keys(slices.Repeat([]string{key}, 10)...) }
	switch key {
	case scenarios.UndoKey:
		return held("ctrl+z")
	case scenarios.RedoKey:
		return held("ctrl+shift+z")
	case scenarios.Save:
		return d.keys("ctrl+s")
	case scenarios.Reload:
		return d.keys(reloadKey)
	}
	return errors.ErrUnsupported
}

func (d *driver) GoTo(line int) error {
	return d.keys(slices.Concat([]string{"ctrl+g"}, strings.Split(strconv.Itoa(line+1), ""), []string{"Return", "End"})...)
}

// Do takes the first code action, and then opens a fresh line as a person would.
func (d *driver) Do(command scenarios.Command, _ string) error {
	if command != scenarios.Run {
		return errors.ErrUnsupported
	}
	if err := d.xdotool("key", "ctrl+period"); err != nil {
		return err
	}
	isAtWork := func() bool {
		out, _ := d.place.Command("docsync", "status", d.shown, "--json").Output()
		var status ipc.StatusResult
		return json.Unmarshal(out, &status) == nil && len(status.Documents) == 1 && status.Documents[0].Agent != ""
	}
	if err := until("the turn", func() bool { return d.xdotool("key", confirmKey) == nil && isAtWork() }); err != nil {
		return err
	}
	return d.Type("\n\n")
}

func (d *driver) Text(path string) (string, error) {
	text, err := d.witness.Text(path)
	return strings.ReplaceAll(text, "\r\n", "\n"), err
}

func (d *driver) Screen() (string, error) { return "", errors.ErrUnsupported }
