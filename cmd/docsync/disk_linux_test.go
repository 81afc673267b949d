package main

import (
	"bytes"
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// under runs the calling test again under a program that changes its privileges. It returns true in that run.
func under(t *testing.T, wrapper ...string) bool {
	const inside = "DOCSYNC_TEST_UNDER"
	if os.Getenv(inside) != "" {
		return true
	}
	needProgram(t, wrapper[0], "install util-linux")
	if out, err := exec.Command(wrapper[0], append(wrapper[1:], "true")...).CombinedOutput(); err != nil {
		t.Skipf("%s: %v: %s", wrapper[0], err, out)
	}
	self, _ := os.Executable()
	_, subtests, _ := strings.Cut(flag.Lookup("test.run").Value.String(), "/")
	args := append(wrapper[1:], self, "-test.run=^"+t.Name()+"$/"+subtests)
	for _, name := range []string{"test.short", "test.parallel"} {
		args = append(args, "-"+name+"="+flag.Lookup(name).Value.String())
	}
	if testing.Verbose() {
		args = append(args, "-test.v")
	}
	cmd := exec.Command(wrapper[0], args...)
	cmd.Env = append(os.Environ(), inside+"=1")
	out, err := cmd.CombinedOutput()
	if t.Logf("%s", out); err != nil {
		t.Fail()
	}
	return false
}

// The repository is on a small file system, which has a little more room left each time, until the command fits.
func TestAFullDisk(t *testing.T) {
	t.Parallel()
	unshare := []string{"unshare", "--mount"} // so that no mount outlasts the test
	if os.Getuid() != 0 {
		unshare = append(unshare, "--map-root-user")
	}
	if !under(t, unshare...) {
		return
	}
	stride := int64(4 << 10)
	if testing.Short() {
		stride *= 5
	}
	sweep(t, func(p *project, n int) mishap {
		disk, _ := filepath.EvalSymlinks(p.t.TempDir())
		if err := syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=4m"); err != nil {
			p.t.Skip("cannot mount a tmpfs: ", err)
		}
		p.t.Cleanup(func() { stopDaemons(disk); _ = syscall.Unmount(disk, syscall.MNT_DETACH) })
		if err := errors.Join(p.command("cp", "-a", p.dir, disk).Run(), os.Symlink(p.home, filepath.Join(disk, "home"))); err != nil {
			p.t.Fatal(err)
		}
		p.dir = filepath.Join(disk, "repo")
		room := func() int64 {
			var s syscall.Statfs_t
			_ = syscall.Statfs(disk, &s)
			return int64(s.Bavail) * s.Bsize
		}
		ballast := filepath.Join(disk, "ballast")
		return mishap{
			begin:  func() { _ = os.WriteFile(ballast, bytes.Repeat([]byte{1}, int(room()-int64(n-1)*stride)), 0o600) },
			struck: func(failed bool) bool { return failed || room() == 0 },
			end:    func() { os.Remove(ballast) },
		}
	}, "respond")
}

func TestAReadOnlyFolder(t *testing.T) {
	t.Parallel()
	if os.Getuid() == 0 && !under(t, "setpriv", "--bounding-set", "-dac_override") { // or root would ignore permissions
		return
	}
	scripts := []string{"chmod u-w . ..", "chmod -R u-w .git", "docsync stop; chmod -R u-w .", "# nothing, which ends the series"}
	sweep(t, func(p *project, n int) mishap {
		shell := func(script string) {
			if out, err := p.command("sh", "-ec", script).CombinedOutput(); err != nil {
				p.t.Logf("%s: %s", script, out) // a file may go while chmod is at work
			}
		}
		return mishap{
			begin:  func() { shell(scripts[n-1]) },
			struck: func(bool) bool { return n < len(scripts) },
			end:    func() { shell("chmod -R u+w ..") },
		}
	}, "respond", "new", "worktree")
}
