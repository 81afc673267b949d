//go:build editors && unix

// Package scenarios holds what every editor's plugin must do, as one suite. An editor joins it with a [Driver].
//
// The scenarios use the real daemon, real git and a scripted agent, and start from an empty home folder. One
// instance of the editor serves them all, one after another, each with a document of its own. They assert on
// documents, commits and the agent's own words, and never on an editor's wording.
package scenarios

// A Driver works an editor as a person would, with key and pointer events.
//
// Between its calls the editor is ready for typing, so a modal editor is in its insert mode. A method that acts
// returns once the editor has taken the keys, and need not wait for their effect: the scenarios poll the methods
// that look, and try again after an error from one. Paths are absolute, and lines count from 0.
type Driver interface {
	// Reset closes every file without saving, and dismisses all messages and choices.
	Reset() error
	// Open shows a file in place of the present one, which stays open but hidden. The file may be open already.
	Open(path string) error

	// Type types text a key at a time. A "\n" is the Enter key.
	Type(text string) error
	// Press presses a key.
	Press(key Key) error
	// GoTo puts the cursor at the end of a line.
	GoTo(line int) error
	// Select selects the lines from first to last, both included.
	Select(first, last int) error
	// Do gives a command, by its key if the plugin comes with one. Only New and Fork have an argument.
	Do(command Command, argument string) error
	// Choose takes the first item of Offered whose label contains a text.
	Choose(label string) error
	// Agree says yes to the plugin's question, or with false says no. It waits for the question.
	Agree(yes bool) error

	// Text returns the text of an open file, unsaved typing included, with "\n" for each line end.
	Text(path string) (string, error)
	// Cursor returns where the next key would go.
	Cursor() (Position, error)
	// Screen returns all the text that can be seen now, messages included, and none that is covered,
	// folded or scrolled away. Where it breaks lines does not matter.
	Screen() (string, error)
	// Status returns the plugin's part of the status line.
	Status() (string, error)
	// Messages returns what the plugin has said since Reset, whether or not it still shows.
	Messages() ([]string, error)
	// Offered returns the labels of the choices, or else of the completions, that are on offer.
	Offered() ([]string, error)
	// Hint returns the text that is drawn on the cursor's line and is not in the document.
	Hint() (string, error)
	// Look describes how the plugin has a visible line drawn. Lines that look alike give equal strings.
	Look(line int) (string, error)
}

// Position is a place in a file.
type Position struct {
	Path string
	Line int
}

// A Key is a key that types nothing, or whatever does its job in the editor.
type Key string

// The keys.
const (
	UndoKey  Key = "undo"
	RedoKey  Key = "redo"
	Save     Key = "save"
	Reload   Key = "reload"    // discards the buffer, and loads the file
	ScrollUp Key = "scroll-up" // by a screen or more
	Fold     Key = "fold"      // closes the fold of the turn whose prompt has the cursor
	Complete Key = "complete"  // asks for completions, unless the editor offers them unasked
)

// A Command is one of the plugin's.
type Command string

// The commands.
const (
	New          Command = "new" // the argument is the file's name in the repository's top folder
	Run          Command = "run"
	Interrupt    Command = "interrupt"
	Retry        Command = "retry"
	Cancel       Command = "cancel"
	Approve      Command = "approve" // shows the request and offers its answers
	NextTurn     Command = "next"
	PreviousTurn Command = "previous"
	Ask          Command = "ask" // about the selection
	Changes      Command = "changes"
	Undo         Command = "undo" // the last turn's changes to files
	Redo         Command = "redo"
	List         Command = "list"
	Compact      Command = "compact"
	Fork         Command = "fork" // the argument is as for New
)
