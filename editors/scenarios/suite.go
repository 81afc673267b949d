//go:build editors && unix

package scenarios

import (
	"slices"
	"testing"
)

type scenario struct {
	name string
	play func(s *scene)
}

// Suite runs the scenarios for one editor.
type Suite struct {
	// Program is the path of docsync.
	Program string
	// Env is added to the environment of every program.
	Env []string
	// Start installs the plugin, starts the editor in the repository with no file open, and has t.Cleanup end it.
	Start func(t *testing.T, place *Place) Driver
	// Lacks is what the editor does not let its plugin do. Editor then names its column in docs/editors.md, which must say the same.
	Lacks  []Ability
	Editor string
	// MishapsInCRLF has the killed daemon, the hidden buffer and the reload played on files with "\r\n" too.
	MishapsInCRLF bool
}

// Run runs each scenario as a subtest. None relies on an earlier one, so -run can pick any.
func (suite Suite) Run(t *testing.T) {
	if len(suite.Lacks) > 0 {
		suite.checkManual(t)
	}
	place := newPlace(t, suite.Program, suite.Env)
	driver := suite.Start(t, place)
	played := slices.Concat(streaming, reloading, commanding, typing, reading, approving, starting, pointing, queueing, changing, lasting)
	if suite.MishapsInCRLF {
		played = append(played, mishapsInCRLF...)
	}
	for _, scenario := range played {
		if suite.leavesOut(scenario.name) {
			continue
		}
		t.Run(scenario.name, func(t *testing.T) {
			s := newScene(t, place, driver, scenario.name+".md")
			defer s.end()
			scenario.play(s)
		})
	}
}
