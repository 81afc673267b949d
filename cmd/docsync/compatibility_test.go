package main

import (
	"bytes"
	"compress/gzip"
	"database/sql"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"docsync/internal/api"
	"docsync/internal/config"
	"docsync/ipc"
)

var release = flag.Bool("release", false, "add today's names to testdata/released/names.txt, and make the fixtures that are missing")

const released = "../../testdata/released/"

// TestNoReleasedNameDisappears guards the exported Go names, commands, flags, JSON fields, socket methods, MCP tools and settings.
func TestNoReleasedNameDisappears(t *testing.T) {
	names := slices.Concat(goNames(t), commandNames(root()), socketNames(t), printedNames(t), toolNames(), settingNames("setting ", reflect.TypeFor[config.Settings]()))
	data, _ := os.ReadFile(released + "names.txt")
	promised := strings.Split(strings.TrimSpace(string(data)), "\n")
	if *release {
		promised = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(append(promised, names...)))), func(s string) bool { return s == "" })
		if err := os.WriteFile(released+"names.txt", []byte(strings.Join(promised, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range promised {
		if !slices.Contains(names, name) {
			t.Errorf("gone or changed: %s", name)
		}
	}
	for _, name := range names {
		if !slices.Contains(promised, name) {
			t.Errorf("new, and a promise once it is listed with -release: %s", name)
		}
	}
}

// printedNames lists the fields of the results that have no public type.
func printedNames(t *testing.T) (names []string) {
	var walk func(prefix string, value any)
	walk = func(prefix string, value any) {
		if list, ok := value.([]any); ok && len(list) > 0 {
			value = list[0]
		}
		object, _ := value.(map[string]any)
		for name, inner := range object {
			names = append(names, prefix+name)
			walk(prefix+name+".", inner)
		}
	}
	p := newProject(t)
	p.write("plain.md", "")
	p.write("doc.md", conversation("first"))
	p.turn("doc.md", "One.")
	p.write("doc.md", strings.Replace(p.read("doc.md"), "❯ first\n", "❯ first\nfirst\n", 1))
	p.git("add", "doc.md")
	for _, command := range []string{"log", "doctor", "hook install", "hook pre-commit", "hook uninstall", "install nvim", "install emacs", "install helix",
		"install git", "install git --remove", "endpoint doc.md", "endpoint plain.md --if-conversation", "stop"} {
		walk("prints "+command+" ", p.try("", strings.Fields(command)...).fields)
	}
	var result map[string]any
	conn, _ := ipc.Dial(t.Context(), p.endpoint(), nil)
	defer conn.Close()
	_ = conn.Call(t.Context(), "stop", map[string]bool{"if_idle": true}, &result)
	walk("json stop ", result)
	return names
}

func goNames(t *testing.T) (names []string) {
	for _, pkg := range []string{"patch", "repair", "snapshot", "gitclose", "watcher", "ipc"} {
		files, _ := filepath.Glob("../../" + pkg + "/*.go")
		for _, file := range slices.DeleteFunc(files, func(f string) bool { return strings.HasSuffix(f, "_test.go") }) {
			parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, 0)
			if err != nil {
				t.Fatal(err)
			}
			ast.FileExports(parsed)
			ast.Inspect(parsed, func(node ast.Node) bool {
				for _, name := range declared(node) {
					names = append(names, "go "+pkg+"."+name)
				}
				_, isFunc := node.(*ast.FuncDecl)
				return !isFunc
			})
		}
	}
	return names
}

func declared(node ast.Node) (names []string) {
	typesOf := func(list *ast.FieldList) (all []string) {
		for i := 0; list != nil && i < len(list.List); i++ {
			all = append(all, slices.Repeat([]string{types.ExprString(list.List[i].Type)}, max(1, len(list.List[i].Names)))...)
		}
		return all
	}
	switch n := node.(type) {
	case *ast.FuncDecl:
		if receiver := strings.TrimPrefix(strings.Join(typesOf(n.Recv), ""), "*"); receiver == "" || ast.IsExported(receiver) {
			names = append(names, strings.TrimPrefix(fmt.Sprint(receiver, ".", n.Name, " ", typesOf(n.Type.Params), typesOf(n.Type.Results)), "."))
		}
	case *ast.ValueSpec:
		for i, name := range n.Names {
			if names = append(names, name.Name); i < len(n.Values) {
				if value, ok := n.Values[i].(*ast.BasicLit); ok {
					names = append(names, name.Name+" = "+value.Value)
				}
			}
		}
	case *ast.TypeSpec:
		names = append(names, n.Name.Name)
		if s, ok := n.Type.(*ast.StructType); ok {
			for _, field := range s.Fields.List {
				if field.Names == nil {
					names = append(names, n.Name.Name+" embeds "+types.ExprString(field.Type))
				}
				for _, name := range field.Names {
					names = append(names, n.Name.Name+"."+name.Name+" "+types.ExprString(field.Type))
				}
			}
		}
	}
	return names
}

func commandNames(cmd *cobra.Command) (names []string) {
	names = append(names, "command "+cmd.CommandPath())
	for _, alias := range cmd.Aliases {
		names = append(names, "command docsync "+alias)
	}
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) { names = append(names, "flag "+cmd.CommandPath()+" --"+f.Name) })
	for _, sub := range cmd.Commands() {
		names = append(names, commandNames(sub)...)
	}
	return names
}

// methodsOutsideTheTable are those that the daemon receives and api.Methods does not list.
var methodsOutsideTheTable = []string{"hello", "editor/open", "editor/change", "editor/pin", "editor/refused", "editor/saved", "editor/ready", "editor/close",
	"editor/layout", "editor/paths", "editor/quote", "stop"}

func socketNames(t *testing.T) (names []string) {
	for _, m := range api.Methods {
		names = append(append(names, "method "+m.Name), jsonNames("json "+m.Name+" ", m.Result)...)
	}
	for _, value := range []any{ipc.Params{}, ipc.Error{}, ipc.Endpoint{}, ipc.HelloParams{}, ipc.HelloResult{}, ipc.Buffer{}, ipc.OpenResult{},
		ipc.EditorPatch{}, ipc.EditorRequest{}, ipc.Progress{}, ipc.WatchEvent{},
		ipc.Layout{}, ipc.PathsParams{}, ipc.PathsResult{}, ipc.Selection{}, ipc.QuoteResult{}} {
		names = append(names, jsonNames("json "+reflect.TypeOf(value).Name()+" ", reflect.TypeOf(value))...)
	}
	names = append(names, sentNames(t)...)
	p := newProject(t)
	conn := p.openBuffer().Connect().Conn
	for _, method := range methodsOutsideTheTable {
		if e := ipc.AsError(conn.Call(t.Context(), method, nil, nil)); e == nil || e.Code != "unknown_method" {
			names = append(names, "method "+method)
		}
	}
	return names
}

// sentNames lists the messages that the daemon sends to a client. They are found as strings in any
// package under internal, so it does not matter whether a call or a constant spells them.
func sentNames(t *testing.T) (names []string) {
	message := regexp.MustCompile(`^"((?:editor|turn|watch)/\w+)"$`)
	err := filepath.WalkDir("../../internal", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && entry.Name() == "testing" {
			return fs.SkipDir
		}
		if !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return nil
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(parsed) {
			literal, ok := node.(*ast.BasicLit)
			if !ok {
				continue
			}
			if found := message.FindStringSubmatch(literal.Value); found != nil && !slices.Contains(methodsOutsideTheTable, found[1]) {
				names = append(names, "sends "+found[1])
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return names
}

func jsonNames(prefix string, of reflect.Type) (names []string) {
	for of.Kind() == reflect.Pointer || of.Kind() == reflect.Slice {
		of = of.Elem()
	}
	if of.Kind() != reflect.Struct || of == reflect.TypeFor[ipc.Error]() && !strings.HasSuffix(prefix, " Error ") {
		return nil
	}
	for field := range of.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); field.Anonymous {
			names = append(names, jsonNames(prefix, field.Type)...)
		} else if field.IsExported() {
			names = append(append(names, prefix+name), jsonNames(prefix+name+".", field.Type)...)
		}
	}
	return names
}

func toolNames() (names []string) {
	for _, m := range api.Methods {
		if m.Command == "watch" { // It is no tool.
			continue
		}
		names = append(names, "tool "+m.Command)
		for _, argument := range toolArguments(m) {
			names = append(names, "tool "+m.Command+" "+argument)
		}
	}
	return names
}

func settingNames(prefix string, of reflect.Type) (names []string) {
	for of.Kind() == reflect.Map || of.Kind() == reflect.Slice {
		of = of.Elem()
	}
	if of.Kind() != reflect.Struct {
		return nil
	}
	for field := range of.Fields() {
		if name := field.Tag.Get("toml"); name != "" && name != "-" {
			names = append(names, prefix+name)
			names = append(names, settingNames(prefix+name+".", field.Type)...)
		}
	}
	return names
}

// storeFixture makes a store with a finished turn, a receipt, and a response that is held.
func storeFixture(t *testing.T, dir string) {
	p := newProject(t)
	p.write("doc.md", conversation("first"))
	p.turn("doc.md", "One.")
	p.must("", "patch", "doc.md", "status", "once", "--mode", "append", "--idempotency-key", "k")
	p.ask("doc.md", "second")
	p.must("", "preflight", "doc.md")
	text := p.read("doc.md")
	p.ask("doc.md", "```")
	p.try("Two.", "respond", "doc.md", "--wait", "0s")
	p.must("", "stop")
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	_, _ = zip.Write([]byte(p.read(".git/docsync/store.db")))
	if zip.Close() != nil || os.MkdirAll(dir, 0o755) != nil || os.WriteFile(dir+"/store.db.gz", packed.Bytes(), 0o644) != nil || os.WriteFile(dir+"/doc.md", []byte(text), 0o644) != nil {
		t.Fatal("cannot write", dir)
	}
}

func TestReleasedStoresOpenWhole(t *testing.T) {
	t.Parallel()
	if _, err := os.Stat(released + "store-1"); *release && err != nil {
		storeFixture(t, released+"store-1")
	}
	fixtures, _ := filepath.Glob(released + "store-*")
	if len(fixtures) == 0 {
		t.Fatal("no fixture")
	}
	for _, dir := range fixtures {
		p := newProject(t)
		text, _ := os.ReadFile(dir + "/doc.md")
		p.write("doc.md", string(text))
		p.unpackStore(dir + "/store.db.gz")

		p.await("the held response is committed", func() bool { return p.must("", "status", "doc.md").get("documents.0.state") == "idle" })
		replay := p.must("", "patch", "doc.md", "status", "once", "--mode", "append", "--idempotency-key", "k")
		p.expectOnce(p.git("show", "HEAD:doc.md"), "One.", "once", "❯ second", "Two.")
		p.write("doc.md", string(text))
		if replay.get("replayed") != "true" || p.must("", "log").get("event") != "turn_opened" || p.try("", "preflight", "doc.md").get("error.code") != "unsafe_drift" {
			t.Errorf("%s has lost a receipt, its log or its snapshots", dir)
		}
	}
}

const storeFile = ".git/docsync/store.db"

// changeStore runs a statement on the store, which no daemon may have open.
func (p *project) changeStore(statement string, args ...any) {
	p.t.Helper()
	db, err := sql.Open("sqlite", filepath.Join(p.dir, storeFile))
	p.check(err)
	_, err = db.Exec(statement, args...)
	p.check(err)
	p.check(db.Close())
}

// unpackStore puts a recorded store in place as if it had been left just now. Otherwise its receipts and records would expire.
func (p *project) unpackStore(file string) {
	packed, err := os.ReadFile(file)
	p.check(err)
	zip, err := gzip.NewReader(bytes.NewReader(packed))
	p.check(err)
	store, err := io.ReadAll(zip)
	p.check(err)
	p.write(storeFile, string(store))
	now := time.Now().UnixMilli()
	p.changeStore("UPDATE receipts SET time = ?", now)
	p.changeStore("UPDATE deliveries SET due = min(due, ?)", now)
	for _, table := range []string{"runs", "changes"} {
		if bytes.Contains(store, []byte("CREATE TABLE "+table+" ")) { // The first release has neither.
			p.changeStore("UPDATE "+table+" SET time = ?", now)
		}
	}
}
