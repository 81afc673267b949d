package watcher

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// A contender is a process that watches a tree and names each file that changes.
type contender struct {
	pid   int
	ready time.Duration
	next  func() []string
	stop  func()
}

// BenchmarkBesideWatchman takes about four minutes. Run it with -benchtime=1x.
func BenchmarkBesideWatchman(b *testing.B) {
	need(b, "watchman", "Debian's package watchman")
	root := b.TempDir()
	for i := range 100_000 {
		// 100 folders hold 99 each, and every folder holds ten files, one of them Markdown.
		folder := fmt.Sprintf("top%02d/sub%02d", i/1000, i/10%100)
		folder = strings.TrimSuffix(folder, "/sub00")
		name := fmt.Sprintf("%s/source_file_%d.go", folder, i%10)
		if i%10 == 0 {
			name = folder + "/notes.md"
		}
		write(b, root, name, "text\n")
	}
	git(b, root, "init", "-q")
	git(b, root, "add", ".")

	contenders := []struct {
		name  string
		start func(root string) contender
	}{
		{"watchman", func(root string) contender { return startWatchman(b, root, "{}") }},
		{"watchman-settle-1ms", func(root string) contender { return startWatchman(b, root, `{"settle": 1}`) }},
		{"all-files", func(root string) contender { return startChild(b, root, "all") }},
		{"markdown", func(root string) contender { return startChild(b, root, "markdown") }},
	}
	// The contenders take turns, so that other load on the machine falls on all alike.
	ready := map[string][]time.Duration{}
	for range 9 {
		for _, c := range contenders {
			running := c.start(root)
			ready[c.name] = append(ready[c.name], running.ready)
			running.stop()
		}
	}
	for _, c := range contenders {
		b.Run(c.name, func(b *testing.B) {
			running := c.start(root)
			defer running.stop()
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(medianMillis(ready[c.name]), "ready-ms")
			b.ReportMetric(medianMillis(timeSaves(b, root, running)), "save-ms")
			const idle = 30 * time.Second
			before := cpuTime(b, running.pid)
			time.Sleep(idle)
			b.ReportMetric(100*float64(cpuTime(b, running.pid)-before)/float64(idle), "idle-%cpu")
			b.ReportMetric(peakMiB(b, running.pid), "peak-MiB")
			empty := c.start(b.TempDir())
			defer empty.stop()
			b.ReportMetric(peakMiB(b, empty.pid), "empty-MiB")
		})
	}
}

func timeSaves(b *testing.B, root string, c contender) (times []time.Duration) {
	for i := range 99 {
		time.Sleep(50 * time.Millisecond)
		name := fmt.Sprintf("top%02d/sub%02d/notes.md", i, i+1)
		began := time.Now()
		write(b, root, name, began.String())
		for !slices.Contains(c.next(), name) {
		}
		times = append(times, time.Since(began))
	}
	return times
}

func medianMillis(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}

func launch(b *testing.B, cmd *exec.Cmd) (stop func()) {
	must(b, cmd.Start())
	stop = func() {
		if cmd.ProcessState == nil {
			_ = cmd.Process.Kill()
			_ = cmd.Wait()
		}
	}
	b.Cleanup(stop)
	return stop
}

// startChild runs printEvents in a process of its own, so that its memory and
// processor time can be read from outside just as Watchman's are.
func startChild(b *testing.B, root, mode string) contender {
	cmd := exec.Command(os.Args[0], root)
	cmd.Env = append(os.Environ(), childVariable+"="+mode)
	out, err := cmd.StdoutPipe()
	must(b, err)
	lines := bufio.NewScanner(out)
	next := func() []string {
		if !lines.Scan() {
			b.Fatal("the watcher ended")
		}
		return strings.SplitN(lines.Text(), " ", 2)
	}
	began := time.Now()
	stop := launch(b, cmd)
	if first := next(); first[0] != string(Ready) {
		b.Fatal(first)
	}
	return contender{cmd.Process.Pid, time.Since(began), next, stop}
}

func startWatchman(b *testing.B, root, config string) contender {
	write(b, root, ".watchmanconfig", config)
	state := b.TempDir()
	in := func(name string) string { return filepath.Join(state, name) }
	write(b, state, "config", "{}")
	cmd := exec.Command("watchman", "--foreground", "--no-save-state", "--sockname="+in("sock"),
		"--logfile="+in("log"), "--statefile="+in("state"), "--pidfile="+in("pid"))
	cmd.Env = append(os.Environ(), "WATCHMAN_CONFIG_FILE="+in("config"), "TMPDIR="+state)
	stop := launch(b, cmd)
	var conn net.Conn
	eventually(b, "Watchman listens", func() bool {
		conn, _ = net.Dial("unix", in("sock"))
		return conn != nil
	})
	b.Cleanup(func() { conn.Close() })

	var reply struct {
		Error, Clock string
		Files        []string
	}
	replies := json.NewDecoder(conn)
	next := func() []string {
		reply.Files = nil
		must(b, replies.Decode(&reply))
		if reply.Error != "" {
			b.Fatal(reply.Error)
		}
		return reply.Files
	}
	ask := func(command ...any) {
		must(b, json.NewEncoder(conn).Encode(command))
		next()
	}
	began := time.Now()
	ask("watch", root)
	ask("clock", root, map[string]any{"sync_timeout": 60_000}) // answered once the first crawl is over
	ready := time.Since(began)
	ask("subscribe", root, "saves", map[string]any{"since": reply.Clock, "fields": []string{"name"}})
	return contender{cmd.Process.Pid, ready, next, stop}
}

// cpuTime adds up the nanoseconds that each thread has run.
func cpuTime(b *testing.B, pid int) (total time.Duration) {
	threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	if err != nil || len(threads) == 0 {
		b.Fatal("this kernel keeps no scheduler statistics")
	}
	for _, name := range threads {
		text, err := os.ReadFile(name)
		must(b, err)
		nanos, err := strconv.ParseInt(strings.Fields(string(text))[0], 10, 64)
		must(b, err)
		total += time.Duration(nanos)
	}
	return total
}

func peakMiB(b *testing.B, pid int) float64 {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	must(b, err)
	_, rest, _ := strings.Cut(string(text), "VmHWM:")
	kib, err := strconv.ParseFloat(strings.Fields(rest)[0], 64)
	must(b, err)
	return kib / 1024
}
