package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A cost is in milliseconds.
type cost struct{ elapsed, cpu float64 }

func millis(d time.Duration) float64 { return d.Seconds() * 1000 }

// of runs a command and adds what it and its children cost.
func (c *cost) of(cmd *exec.Cmd) error {
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return err
	}
	c.elapsed += millis(time.Since(start))
	c.cpu += millis(cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime())
	return nil
}

// A side is one side of a comparison.
type side struct {
	daemon process
	step   func(*cost)
}

// inTurns runs the sides one after another, round by round, so that other load
// on the machine falls on all alike. For each it returns the median time
// elapsed, and the mean processor time with that of its daemon.
func inTurns(rounds int, sides ...side) []cost {
	elapsed, costs := make([][]float64, len(sides)), make([]cost, len(sides))
	for range rounds {
		for n, s := range sides {
			spent := cost{cpu: -s.daemon.cpu()}
			s.step(&spent)
			elapsed[n] = append(elapsed[n], spent.elapsed)
			costs[n].cpu += (spent.cpu + s.daemon.cpu()) / float64(rounds)
		}
	}
	for n := range costs {
		slices.Sort(elapsed[n])
		costs[n].elapsed = elapsed[n][rounds/2]
	}
	return costs
}

// warm takes a first turn, which meets the document, and returns the side that takes the next.
func (p *project) warm() side {
	p.turn(new(cost))
	return side{p.daemon, p.turn}
}

// A process is a pid. The process 0 costs nothing.
type process int

func (p process) report(name string) string {
	data, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p, name))
	must(err)
	return string(data)
}

func number(text string) float64 {
	value, err := strconv.ParseFloat(text, 64)
	must(err)
	return value
}

// cpu returns the milliseconds that a process and its ended children have run.
func (p process) cpu() (total float64) {
	if p == 0 {
		return 0
	}
	const utime, cstime, tick = 11, 14, 10 // counted from after the name; see proc_pid_stat(5)
	stat := p.report("stat")
	for _, ticks := range strings.Fields(stat[strings.LastIndex(stat, ")")+1:])[utime : cstime+1] {
		total += number(ticks) * tick
	}
	return total
}

// The sizes that memory knows.
const (
	resident = "VmRSS:"
	peak     = "VmHWM:"
	private  = "RssAnon:" // the resident size without the program's file, which every command shares
)

// memory returns a size in MiB.
func (p process) memory(size string) float64 {
	_, rest, _ := strings.Cut(p.report("status"), size)
	return number(strings.Fields(rest)[0]) / 1024
}
