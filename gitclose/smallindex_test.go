package gitclose

import "testing"

// eachIndex runs a test with each kind of index that smallIndex reads, and with each that it must leave to git.
// shape is a script that gives the index that kind.
func eachIndex(t *testing.T, test func(f *fixture, shape string)) {
	cases := map[string]func(f *fixture){}
	for name, shape := range map[string]string{
		"version 4": "git update-index --index-version 4",
		"split":     "git config core.splitIndex true && git update-index --split-index",
		"large":     `blob=$(git rev-parse HEAD:staged.txt) && seq 600 | sed "s,.*,100644 $blob 0	many/&," | git update-index --index-info`,
	} {
		cases[name] = func(f *fixture) { test(f, shape) }
	}
	eachCase(t, cases)
}

func TestAConflictIsFoundInEachKindOfIndex(t *testing.T) {
	eachIndex(t, func(f *fixture, shape string) {
		f.sh("echo a >notes.md && git stash -q && echo b >notes.md && git commit -qam b && ! git stash pop")
		f.sh(shape)
		f.refuses(change(doc, "new\n"), Unmerged)
	})
}

func TestTextTypedSinceStaysOutOfEachKindOfIndex(t *testing.T) {
	eachIndex(t, func(f *fixture, shape string) {
		f.sh(shape)
		f.write(doc, "new\n")
		_, err := f.interfering("compared", func() { f.write(doc, "new\ntyped\n") }).Commit(f.Context(), change(doc, "new\n"))
		f.must(err)
		f.expect("git show HEAD:$1 :$1", "new\nnew", doc)
	})
}
