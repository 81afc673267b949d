package gitclose

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

func processes() (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// describe returns the arguments and age of a git that is running in root, to
// which git always moves first. For any other process it returns nothing.
func describe(pid int, root string) (args []string, age time.Duration) {
	dir := "/proc/" + strconv.Itoa(pid)
	if cwd, _ := os.Readlink(dir + "/cwd"); cwd != root {
		return nil, 0
	}
	line, _ := os.ReadFile(dir + "/cmdline")
	if args = strings.Split(string(line), "\x00"); filepath.Base(args[0]) != "git" {
		return nil, 0
	}
	// The start time, in hundredths of a second since boot, is the 20th field after the name.
	stat, _ := os.ReadFile(dir + "/stat")
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if len(fields) < 20 {
		return nil, 0
	}
	started, _ := strconv.ParseFloat(fields[19], 64)
	uptime, _ := os.ReadFile("/proc/uptime")
	seconds, _, _ := strings.Cut(string(uptime), " ")
	now, _ := strconv.ParseFloat(seconds, 64)
	return args, time.Duration((now - started/100) * float64(time.Second))
}
