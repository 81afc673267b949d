package agent

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"docsync/internal/process"
)

// A Process is an ACP agent between two turns, with its session open. Its requests are
// denied, and what it says is passed over. Whoever has it must give it to Run, or End it.
type Process struct {
	*connection
	// setUp stands for all that it was started with, so that no environment is kept for the comparison.
	setUp   [sha256.Size]byte
	session session
	// commands are the programs that its tools have left running.
	commands []process.Entry
	// hasLostCommand says that one of those has ended, and is no longer listed.
	hasLostCommand bool
}

// shellNoise are the variables that differ between two commands in one shell.
var shellNoise = []string{"PWD", "OLDPWD", "SHLVL", "_", "COLUMNS", "LINES"}

// setUp leaves out the model, which a live session can change.
func (r Request) setUp() [sha256.Size]byte {
	env := process.Without(r.Env, shellNoise...)
	slices.Sort(env)
	settings := []string{r.folder(), r.Spec.Mode, r.Spec.Timeout, r.Brief.rules()}
	return sha256.Sum256(fmt.Appendf(nil, "%q %q %q", r.Spec.arguments(), settings, env))
}

// suits reports whether the process can take a turn. A new session gets a new
// process, since an agent may keep what was granted beyond a session.
func (p *Process) suits(r Request) bool {
	goesOn := r.Resume.ID == string(p.session.ID) && r.Resume.canGoOnWith(r.Spec)
	isUsable := p.isSound() && !p.IsSpent()
	return goesOn && isUsable && p.setUp == r.setUp()
}

// Gone is closed when the agent has left.
func (p *Process) Gone() <-chan struct{} { return p.agent.exited }

// HasCommands reports whether a program that one of its tools started is still running.
func (p *Process) HasCommands() bool { return slices.ContainsFunc(p.commands, process.Entry.IsRunning) }

// commandHasEnded passes over the programs that a command has started in turn.
func (p *Process) commandHasEnded() bool {
	return slices.ContainsFunc(p.commands, func(e process.Entry) bool {
		isChild := slices.ContainsFunc(p.commands, func(parent process.Entry) bool { return parent.PID == e.Parent })
		return !isChild && hasEnded(e)
	})
}

func hasEnded(e process.Entry) bool { return !e.IsRunning() }

// noteCommands looks for the programs below the agent that began while one of its tools ran a command.
func (p *Process) noteCommands(during []period) {
	p.hasLostCommand = p.hasLostCommand || p.commandHasEnded()
	p.commands = slices.DeleteFunc(p.commands, hasEnded)
	if len(during) == 0 {
		return
	}
	for _, below := range process.Below(p.agent.cmd.Process.Pid) {
		began := time.Now().Add(-below.Age())
		if slices.ContainsFunc(during, func(call period) bool { return call.includes(began) }) && !p.isOwnProgram(below) {
			p.commands = append(p.commands, below)
		}
	}
}

func (p *Process) isOwnProgram(e process.Entry) bool {
	arguments := process.Arguments(e.PID)
	return len(arguments) > 0 && filepath.Base(arguments[0]) == p.dialect.ownProgram
}

// timeToStopTools is how long an agent has to end its commands. One of the presets needs over two seconds.
const timeToStopTools = 8 * time.Second

// End lets the agent save its session and leave, and returns when it has gone, with its commands.
func (p *Process) End() {
	if p.HasCommands() {
		p.endWithin(timeToStopTools)
	} else {
		p.endWithin(process.Grace)
	}
}

// endWithin closes the agent's input, and sends no signal before that time is up. Its
// commands may be in process groups of their own, and it is best at ending them.
func (p *Process) endWithin(patience time.Duration) {
	p.agent.stdin.Close()
	select {
	case <-p.agent.exited:
	case <-time.After(patience):
	}
	p.close()
	for _, command := range p.commands {
		command.Kill()
	}
}
