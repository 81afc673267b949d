package main

import (
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"docsync/internal/api"
	"docsync/internal/errcode"
	"docsync/ipc"
	"docsync/patch"
)

// An invocation is a method of the table, as the command line gave it.
type invocation struct {
	api.Method
	*client
	params ipc.Params
	args   []string
}

// callers are for the methods that take more than one request and its answer.
var callers = map[string]func(context.Context, *invocation, any) error{
	"new": follow, "run": follow, "retry": follow, "respond": respond, "patch": patchText, "commit": commit, "watch": watch, "fork": forkTo,
}

// countArgs names the argument that is missing or too many, which cobra's own checks do not.
func countArgs(required, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < required:
			missing := strings.Fields(cmd.Use)[1+len(args)]
			return fmt.Errorf("%s is missing from `%s %s`", missing, cmd.Root().Name(), cmd.Use)
		case len(args) > most:
			return fmt.Errorf("%q is one argument too many for `%s %s`", args[most], cmd.Root().Name(), cmd.Use)
		}
		return nil
	}
}

func methodCommand(m api.Method) *cobra.Command {
	in := &invocation{Method: m}
	cmd := &cobra.Command{Use: m.Command, Short: m.Summary, Long: strings.TrimSpace(m.Summary + ".\n\n" + m.Help), Example: "  " + m.Example}
	required, most := 0, len(m.Args)
	for _, arg := range m.Args {
		name := strings.ToUpper(strings.Replace(arg, "path", "file", 1))
		if arg == "paths?" {
			name, most = "[PATH...]", math.MaxInt
		} else if optional, ok := strings.CutSuffix(name, "?"); ok {
			name = "[" + optional + "]"
		} else {
			required++
		}
		cmd.Use += " " + name
	}
	cmd.Args = countArgs(required, most)
	cmd.ValidArgsFunction = cobra.FixedCompletions([]string{"md", "markdown", "mdx"}, cobra.ShellCompDirectiveFilterFileExt)
	switch m.Command {
	case "check":
		cmd.Aliases = []string{"session-check"}
	case "respond":
		cmd.Long += "\n\nThe response is read from standard input."
	case "patch":
		cmd.Long += "\n\nWithout TEXT, it is read from standard input. Put -- before a TEXT that starts with a dash."
	}
	for _, name := range m.Flags {
		switch flag, field := strings.ReplaceAll(name, "_", "-"), api.Field(&in.params, name); field := field.(type) {
		case *bool:
			cmd.Flags().BoolVar(field, flag, false, api.Describe[name])
		case *string:
			cmd.Flags().StringVar(field, flag, "", api.Describe[name])
		case **int:
			cmd.Flags().Var(countFlag{field}, flag, api.Describe[name])
		case *ipc.Wait:
			cmd.Flags().StringVar((*string)(field), flag, "", api.Describe[name])
		}
	}
	cmd.RunE = action(func(ctx context.Context, args []string) error {
		// An empty value, as from a shell variable that is not set, must not pass for a flag that was left out.
		for _, name := range []string{"idempotency-key", "turn", "default", "summary"} {
			if cmd.Flags().Changed(name) && cmd.Flag(name).Value.String() == "" {
				return ipc.Errorf(errcode.BadRequest, "Give it a value, or leave the flag out.", "--%s is empty", name)
			}
		}
		if m.Command == "approve" && slices.Contains(args, "") { // as from a shell variable that is not set
			return ipc.Errorf(errcode.BadRequest, "Name the file, or leave it out.", "the file's name is empty")
		}
		in.args = args
		return in.run(ctx)
	})
	return cmd
}

func (in *invocation) run(ctx context.Context) (err error) {
	for i, arg := range in.args {
		if in.Args[i] == "paths?" {
			if err := in.takePaths(in.args[i:]); err != nil {
				return err
			}
			break
		}
		*api.Field(&in.params, strings.TrimSuffix(in.Args[i], "?")).(*string) = arg
	}
	if !utf8.ValidString(in.params.Path) {
		return ipc.Errorf(errcode.BadPath, "Rename the file.", "the path is not UTF-8")
	} else if in.params.Path != "" {
		subject = in.params.Path
	}
	if strings.ContainsRune(in.params.Socket, filepath.Separator) {
		in.params.Socket, _ = filepath.Abs(in.params.Socket)
	}
	if in.client, in.params.Path, err = clientFor(ctx, in.params.Path); err != nil {
		return err
	}
	defer in.close()
	result := reflect.New(in.Result).Interface()
	if caller := callers[in.Command]; caller != nil {
		err = caller(ctx, in, result)
	} else {
		err = in.call(ctx, in.Method, in.params, result)
	}
	if err != nil {
		return err
	}
	return report(result)
}

// readInput reads standard input, and enough past the limit for the daemon to refuse it.
func readInput(what string) (string, error) {
	promptFor(what)
	data, err := io.ReadAll(io.LimitReader(os.Stdin, mostHeld))
	return decodeInput(data), err
}

func promptFor(what string) {
	if inputIsTerminal() {
		warn([]ipc.Warning{{Message: "type " + what + ", then Ctrl-D"}})
	}
}

func decodeInput(data []byte) string {
	if text, _, undecodable := patch.Decode(data); undecodable == nil { // PowerShell pipes UTF-16
		return text
	}
	return strings.ToValidUTF8(string(data), "\uFFFD")
}

func patchText(ctx context.Context, in *invocation, result any) (err error) {
	if len(in.args) < len(in.Args) {
		if in.params.Text, err = readInput("the text"); err != nil {
			return err
		}
	}
	p := in.params
	p.Patches, p.Component, p.Text = []patch.Patch{{Component: p.Component, Content: p.Text}}, "", ""
	return in.call(ctx, in.Method, p, result)
}
