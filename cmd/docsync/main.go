// Command docsync holds conversations with AI agents inside Markdown files.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"docsync/internal/api"
	"docsync/internal/daemon"
	"docsync/internal/errcode"
	"docsync/internal/process"
	"docsync/internal/workspace"
	"docsync/ipc"
)

func main() { os.Exit(run(os.Args[1:])) }

// asJSON is the flag --json.
var asJSON bool

func root() *cobra.Command {
	cobra.EnableCommandSorting = false
	cmd := &cobra.Command{
		Use:     "docsync",
		Short:   "Hold a conversation with an AI agent inside a Markdown file",
		Long:    "docsync writes an agent's answers into a Markdown file while you keep typing.\nEach question and its answer, a turn, is committed to git.",
		Example: "  docsync new plan.md\n  docsync run plan.md --agent claude",
		Version: daemon.Version, SilenceErrors: true, SilenceUsage: true,
	}
	cmd.PersistentFlags().BoolVar(&asJSON, "json", false, "print JSON, errors too")
	for _, m := range api.Methods {
		cmd.AddCommand(methodCommand(m))
	}
	cmd.AddCommand(extraCommands()...)
	cmd.InitDefaultCompletionCmd()
	if completion, _, err := cmd.Find([]string{"completion"}); err == nil { // unless it can run, cobra takes any word after it
		completion.Example = "  source <(docsync completion bash)"
		completion.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	groupCommands(cmd)
	addExitCodes(cmd)
	return cmd
}

// action makes a command's RunE. Errors from elsewhere are then cobra's, and so about usage.
func action(do func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		err := do(cmd.Context(), args)
		if _, silent := errors.AsType[exit](err); err == nil || silent {
			return err
		}
		return ipc.AsError(workspace.Refusal(err))
	}
}

// exit ends the program with a code, when the output has said why.
type exit int

func (e exit) Error() string { return fmt.Sprint("exit ", int(e)) }

// subject is the file that the command was given, for hints.
var subject = "FILE"

func run(args []string) int {
	cmd := root()
	cmd.SetArgs(args)
	ran, err := cmd.ExecuteContextC(context.Background())
	if code, ok := errors.AsType[exit](err); ok || err == nil {
		return int(code)
	}
	e, ok := errors.AsType[*ipc.Error](err)
	if !ok {
		e = ipc.Errorf(errcode.BadRequest, "See `"+ran.CommandPath()+" --help`.", "%s", strings.TrimSpace(err.Error()))
		asJSON = asJSON || slices.Contains(args, "--json")
	}
	if ran.Name() == "respond" {
		response.keep(context.Background(), e)
	}
	e.Hint = hint(e)
	if asJSON {
		printJSON(map[string]any{"error": e})
	} else {
		fmt.Fprint(os.Stderr, process.Printable(fmt.Sprintf("docsync: %s (%s)\n%s\n", e.Message, e.Code, e.Hint)))
		if exitCode(e.Code) == held && e.Key != "" || e.Code == errcode.OutcomeUnknown {
			fmt.Fprintln(os.Stderr, "key:", process.Printable(e.Key))
		}
	}
	return exitCode(e.Code)
}

// hint returns an error's remedy as a command that can be pasted.
func hint(e *ipc.Error) string {
	text := strings.ReplaceAll(e.Hint, " FILE", " "+shellWord(subject))
	if e.Key != "" {
		text = strings.ReplaceAll(text, "--outcome KEY", "--outcome "+shellWord(e.Key))
	}
	return text
}

// shellWord quotes a path, and keeps it from being taken for a flag.
func shellWord(word string) string {
	if strings.HasPrefix(word, "-") {
		word = "./" + word
	}
	return process.Quote(word)
}

const (
	failure  = 1
	badInput = 2
	refused  = 3
	held     = 75
)

func exitCode(code string) int {
	switch code {
	case errcode.Held:
		return held
	case errcode.Failed, errcode.NoDaemon, errcode.StoreCorrupt, errcode.NewerStore, errcode.UnknownMethod,
		errcode.AgentFailed, errcode.AgentTimeout, errcode.WorktreeFailed, errcode.Cancelled:
		return failure
	case errcode.BadRequest, errcode.BadPath, errcode.BadEncoding, errcode.BadSettings, errcode.TooLarge,
		errcode.EmptyResponse, errcode.NoDocument, errcode.NoComponent, errcode.NoAgent, errcode.NoPane:
		return badInput
	}
	return refused
}

func printJSON(value any) {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // every result has a JSON form
	fmt.Print(process.PrintableJSON(encoded.String()))
}

// say prints a line for a person. Whatever is quoted in it stays text.
func say(format string, args ...any) { fmt.Println(process.Printable(fmt.Sprintf(format, args...))) }

func warn(warnings []ipc.Warning) {
	for _, w := range warnings {
		message := w.Message
		if w.Code == "no_conversation" { // others may quote the person's text, which must stay as it is
			message = hint(&ipc.Error{Hint: message})
		}
		fmt.Fprintln(os.Stderr, "docsync:", process.Printable(message))
	}
}

// output prints a result as JSON, or has text print it.
func output(result any, text func()) error {
	if asJSON {
		printJSON(result)
	} else {
		text()
	}
	return nil
}
