package simulation

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path/filepath"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"

	"docsync/internal/turn"
)

const usualSeeds = 300

var (
	seeds = flag.Int("seeds", usualSeeds, "how many seeds to play")
	seed  = flag.Int("seed", 0, "replay this seed alone")
)

var stories = []func(*world) story{newDialogue, newScramble, newSaga, newRush}

// simulate plays a seed's stories until one fails, and returns their worlds.
func simulate(seed int, r rules) (worlds []*world, failed *world) {
	for _, newStory := range stories {
		w := newWorld(seed, r)
		w.run(newStory(w))
		worlds = append(worlds, w)
		if w.failure != "" {
			return worlds, w
		}
	}
	return worlds, nil
}

func TestMain(m *testing.M) {
	debug.SetGCPercent(1600) // The heap is tiny, so by default much of the time goes to collecting it.
	m.Run()
}

func TestSimulation(t *testing.T) {
	if *seed != 0 {
		if _, w := simulate(*seed, turn.Step); w != nil {
			t.Fatalf("%s\n\n%s\n%s", strings.Join(w.trace, "\n"), w.live, w.failure)
		}
		return
	}
	var mu sync.Mutex
	occurred := map[string]bool{}
	var all errgroup.Group
	all.SetLimit(runtime.GOMAXPROCS(0))
	for n := 1; n <= *seeds; n++ {
		all.Go(func() error {
			worlds, failed := simulate(n, turn.Step)
			if failed != nil {
				t.Errorf("-seed %d: %T: %s", n, failed.story, failed.failure)
			}
			mu.Lock()
			defer mu.Unlock()
			for _, w := range worlds {
				maps.Copy(occurred, w.occurred)
			}
			return nil
		})
	}
	_ = all.Wait() // Each seed reports for itself.
	if *seeds < usualSeeds {
		return
	}
	for _, what := range slices.Concat(eventTypes(t), outcomes, sagaOutcomes) {
		if !occurred[what] {
			t.Errorf("this never occurred: %s", what)
		}
	}
}

// outcomes is what a run must have met beside every event, or its passing proves too little.
var outcomes = []string{
	"an unknown outcome is settled as landed: true", "an unknown outcome is settled as landed: false",
	"a patch succeeds", "a patch ends as cancelled", "a patch ends as conflict",
	"a retry succeeds", "a retry ends as cancelled", "a retry ends as conflict",
	"a restore succeeds", "a restore ends as cancelled", "the log says typing_put_back",
	"the conversation changes under a patch", "the conversation changes under a retry",
	"the conversation changes while open", "the conversation changes while captured", "the conversation changes while written",
	"the log says accepted", "the log says committed", "the log says repaired", "the log says went_back",
	"the log says turn_abandoned", "the log says turn_continued", "the log says outcome_settled", "the log says tools_changed_document",
	"a closeout stages", "a commit is refused", "a commit is outrun by the person's",
	"a rename is committed", "a rename during a commit", "a rename replaces another document",
	"the document is forgotten", "the file is deleted",
	"a stale save", "an undo", "the prompt is stashed", "the editor dies with a write unsaved",
	"Respond during a commit", "Patch during a commit", "Cancel during a commit", "Closeout during a commit",
	"Respond during a git read", "Patch during a git read", "Cancel during a git read", "Accept during a git read",
	"a crash during a write", "a crash after a step is stored", "a crash while git runs", "a crash after a commit",
	"the daemon dies, and the agent with it", "the store fails", "git fails to read",
	"a turn opens from the queue: true", "a queued prompt is edited", "a run interrupts, with prompts queued: true",
	"the log says queue_paused", "the log says queue_resumed",
}

// eventTypes names the types that implement [turn.Event]. It reads the package, so that a new event cannot be left out.
func eventTypes(t *testing.T) (names []string) {
	method := reflect.TypeFor[turn.Event]().Method(0).Name
	files, err := filepath.Glob("../turn/*.go")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range files {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for _, declaration := range file.Decls {
			f, isFunc := declaration.(*ast.FuncDecl)
			if isFunc && f.Recv != nil && f.Name.Name == method {
				names = append(names, fmt.Sprint(f.Recv.List[0].Type))
			}
		}
	}
	if !slices.Contains(names, nameOf(turn.Advance{})) {
		t.Fatalf("the events were not found: %v", names)
	}
	return names
}

func TestASeedAlwaysPlaysTheSame(t *testing.T) {
	for n := 1; n <= 10; n++ {
		first, _ := simulate(n, turn.Step)
		second, _ := simulate(n, turn.Step)
		if !slices.EqualFunc(first, second, func(a, b *world) bool { return slices.Equal(a.trace, b.trace) }) {
			t.Errorf("seed %d plays in two ways", n)
		}
	}
}
