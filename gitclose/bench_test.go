package gitclose

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

// BenchmarkCloseout times Read and Commit, and in turn with them
// `git commit -- FILE` in the same repository. It reports both medians.
func BenchmarkCloseout(b *testing.B) {
	for _, files := range []int{100, 10_000, 100_000} {
		b.Run(fmt.Sprint(files), func(b *testing.B) {
			f := newFixture(b, os.Getenv("PATH"))
			f.fill(files)
			r := f.open()
			path, text := "d0/d0/f0.md", strings.Repeat("A line of an ordinary conversation.\n", 300)
			var ours, gits []time.Duration
			for b.Loop() {
				text += "Ours.\n"
				f.write(path, text)
				start := time.Now()
				base, err := r.Read(b.Context(), "HEAD", path)
				f.must(err)
				_, err = r.Commit(b.Context(), Commit{Message: "Answer", Changes: []Change{{Path: path, Content: []byte(text), Base: &base}}})
				f.must(err)
				ours = append(ours, time.Since(start))

				text += "Git's.\n"
				f.write(path, text)
				start = time.Now()
				f.must(f.command(r.program, "commit", "-qm", "Answer", "--", path).Run())
				gits = append(gits, time.Since(start))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(ours), "gitclose-ms")
			b.ReportMetric(median(gits), "git-ms")
			b.ReportMetric(median(ours)/median(gits), "ratio")
		})
	}
}

// fill makes a packed repository of distinct files, 50 to a folder, with git's
// default settings.
func (f *fixture) fill(files int) {
	var stream strings.Builder
	stream.WriteString("commit refs/heads/main\ncommitter Test <test@example.com> 0 +0000\ndata 0\n")
	for i := range files {
		fmt.Fprintf(&stream, "M 100644 inline d%d/d%d/f%d.md\ndata 8\n%07d\n", i/2500, i/50%50, i, i)
	}
	f.write("../stream", stream.String())
	f.sh("git config --global --unset maintenance.auto && git init -q && git fast-import --quiet <../stream && git reset -q --hard")
	// git rereads every file that is as new as the index, which would flatter the ratio.
	f.sh("git ls-files -z | xargs -0 touch -t 202001010000 && git update-index --refresh")
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}
