//go:build editors && unix

// Package test runs the scenarios that every plugin must pass in VS Code. driver.mjs works the editor.
package test

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"testing"

	"docsync/editors/scenarios"
)

func TestMain(m *testing.M) {
	scenarios.BeAgent()
	os.Exit(m.Run())
}

func TestScenarios(t *testing.T) {
	program := os.Getenv("DOCSYNC")
	if program == "" {
		t.Fatal("run editors/vscode/check, which installs code-server and names the program in DOCSYNC")
	}
	scenarios.Suite{Program: program, Start: start}.Run(t)
}

// A driver passes each call on to driver.mjs.
type driver struct {
	calls   *json.Encoder
	replies *json.Decoder
}

func start(t *testing.T, place *scenarios.Place) scenarios.Driver {
	node := exec.Command("node", "driver.mjs")
	node.Stderr = os.Stderr
	input, err := node.StdinPipe()
	need(t, err)
	output, err := node.StdoutPipe()
	need(t, err)
	need(t, node.Start())
	t.Cleanup(func() { need(t, errors.Join(input.Close(), node.Wait())) })

	d := driver{json.NewEncoder(input), json.NewDecoder(output)}
	need(t, d.act("start", place.Home, place.Repo, place.Env))
	return d
}

func need(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func call[Result any](d driver, methodAndArguments ...any) (Result, error) {
	var reply struct {
		Result Result
		Error  string
	}
	err := d.calls.Encode(methodAndArguments)
	if err == nil {
		err = d.replies.Decode(&reply)
	}
	if err == nil && reply.Error != "" {
		err = errors.New(reply.Error)
	}
	return reply.Result, err
}

func (d driver) act(methodAndArguments ...any) error {
	_, err := call[any](d, methodAndArguments...)
	return err
}

func (d driver) Reset() error                  { return d.act("reset") }
func (d driver) Open(path string) error        { return d.act("open", path) }
func (d driver) Type(text string) error        { return d.act("type", text) }
func (d driver) Press(key scenarios.Key) error { return d.act("press", key) }
func (d driver) GoTo(line int) error           { return d.act("goTo", line) }
func (d driver) Select(first, last int) error  { return d.act("select", first, last) }
func (d driver) Choose(label string) error     { return d.act("choose", label) }
func (d driver) Agree(yes bool) error          { return d.act("agree", yes) }

func (d driver) Do(command scenarios.Command, argument string) error {
	return d.act("do", command, argument)
}

func (d driver) Text(path string) (string, error)    { return call[string](d, "text", path) }
func (d driver) Cursor() (scenarios.Position, error) { return call[scenarios.Position](d, "cursor") }
func (d driver) Screen() (string, error)             { return call[string](d, "screen") }
func (d driver) Status() (string, error)             { return call[string](d, "status") }
func (d driver) Messages() ([]string, error)         { return call[[]string](d, "messages") }
func (d driver) Offered() ([]string, error)          { return call[[]string](d, "offered") }
func (d driver) Hint() (string, error)               { return call[string](d, "hint") }
func (d driver) Look(line int) (string, error)       { return call[string](d, "look", line) }
