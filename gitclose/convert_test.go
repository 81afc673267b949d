package gitclose

import "testing"

// rot13 stands for encryption. The prefix makes the stored size differ.
const rot13 = `git config filter.crypt.clean 'echo sealed; tr a-z n-za-m' && git config filter.crypt.smudge 'sed 1d | tr a-z n-za-m'
echo 'doc.md filter=crypt' >notes/.gitattributes && git add --renormalize . && git add . && git commit -qm filter
`

func TestConversionsMatchGitAdd(t *testing.T) {
	const storedWithCRLF = `printf 'old\r\n' >notes/doc.md && git commit -qam crlf && `
	cases := map[string]func(f *fixture){}
	for name, c := range map[string]struct{ setup, content, stored string }{
		"none":                     {"", "a\r\nb\n", "a\r\nb\n"},
		"autocrlf":                 {"git config core.autocrlf true", "a\r\nb\r\n", "a\nb\n"},
		"autocrlf, binary":         {"git config core.autocrlf true", "a\x00\r\n", "a\x00\r\n"},
		"autocrlf, not text":       {"git config core.autocrlf true && echo '*.md -text' >.gitattributes", "a\r\n", "a\r\n"},
		"autocrlf, stored as CRLF": {storedWithCRLF + "git config core.autocrlf input", "a\r\n", "a\r\n"},
		"auto, stored as CRLF":     {storedWithCRLF + "echo 'doc.md text=auto' >.gitattributes", "a\r\n", "a\r\n"},
		"text, stored as CRLF":     {storedWithCRLF + "echo 'doc.md text eol=crlf' >.gitattributes", "a\r\n", "a\n"},
		"eol in info":              {"mkdir -p .git/info && echo 'doc.md eol=crlf' >.git/info/attributes", "a\r\n", "a\n"},
		"UTF-16":                   {`git rm -q notes/doc.md && git commit -qm gone && echo 'doc.md working-tree-encoding=UTF-16LE-BOM' >.gitattributes`, "\xff\xfea\x00\n\x00", "a\n"},
		"filter":                   {rot13, "secret\n", "sealed\nfrperg\n"},
		"filter with an odd name":  {"git config filter.a=b.clean 'tr a b' && git config filter.a=b.smudge 'tr b a' && echo 'doc.md filter=a=b' >.gitattributes", "a\n", "b\n"},
		"filter that only cleans":  {"git config filter.strip.clean 'grep -v private' && echo 'doc.md filter=strip' >.gitattributes", "a\n", "a\n"},
		"filter that only smudges": {"git config filter.show.smudge cat && echo 'doc.md filter=show' >.gitattributes", "a\n", "a\n"},
	} {
		cases[name] = func(f *fixture) {
			f.sh(c.setup)
			f.write(doc, c.content)
			// Without the time of the index, git can miss an edit that keeps the size and falls in the second of the last `git add`.
			gits := f.sh("cp -p .git/index ../index && export GIT_INDEX_FILE=$PWD/../index && git add $1 2>/dev/null && git rev-parse :$1", doc)
			f.closeout(doc, c.content)
			f.expect("git rev-parse HEAD:$1", gits, doc)
			f.expect("git cat-file blob HEAD:$1; echo", c.stored, doc)
		}
	}
	eachCase(t, cases)
}

func TestFilters(t *testing.T) {
	eachCase(t, map[string]func(f *fixture){
		"failing": func(f *fixture) {
			f.sh(rot13 + "git config filter.crypt.clean false")
			f.refusesUntil(doc, FilterFailed, "unlock the filter", "git config filter.crypt.clean 'echo sealed; tr a-z n-za-m'")
		},
		"not set up": func(f *fixture) {
			f.sh(rot13 + "git config --remove-section filter.crypt")
			f.refuses(change(doc, "secret\n"), FilterFailed)
			f.refusal(f.open().Stage(f.Context(), change(doc, "secret\n").Changes), FilterFailed)
			f.expect("git cat-file -e $(echo secret | git hash-object --stdin) || echo absent", "absent")
		},
		"named only in the index": func(f *fixture) {
			f.sh(rot13 + "rm notes/.gitattributes")
			f.refusesUntil(doc, FilterFailed, "git restore", "git restore notes/.gitattributes")
		},
		"named outside the sparse checkout": func(f *fixture) {
			f.sh(rot13 + "git sparse-checkout set --sparse-index far")
			// With a sparse index, git 2.56's own `git add` leaves fsck a missing tree to report.
			f.refusesUntil(doc, FilterFailed, "git sparse-checkout add", "git sparse-checkout add notes && git sparse-checkout reapply --no-sparse-index")
		},
		"added after the first commit": func(f *fixture) {
			r := f.open()
			_, err := r.Commit(f.Context(), change(doc, "public\n"))
			f.must(err)
			f.sh(rot13)
			_, err = r.Commit(f.Context(), change(doc, "secret\n"))
			f.must(err)
			f.expect("git cat-file blob HEAD:$1", "sealed\nfrperg", doc)
		},
		"under another ref": func(f *fixture) {
			f.sh(rot13)
			c := change(doc, "secret\n")
			c.Ref = "refs/docsync/x"
			f.commit(c)
			f.expect("git cat-file blob refs/docsync/x:$1", "sealed\nfrperg", doc)
		},
		"never the same twice": func(f *fixture) {
			f.sh(rot13 + "git config filter.crypt.clean 'echo $$; tr a-z n-za-m'")
			f.write(doc, "secret\n")
			if first, second := f.commit(change(doc, "secret\n")), f.commit(change(doc, "secret\n")); first.Commit == "" || second.Commit != "" {
				f.Fatal(first, second)
			}
			f.expect("git diff --cached --name-only", "")
		},
		"failing on the way out": func(f *fixture) {
			f.sh(rot13 + "git config filter.crypt.smudge false")
			for _, required := range []string{"false", "true"} {
				f.sh("git config filter.crypt.required $1", required)
				_, err := f.open().Read(f.Context(), "HEAD", doc)
				f.refusal(err, FilterFailed)
			}
		},
		"talkative": func(f *fixture) {
			f.sh(rot13 + "git config filter.crypt.smudge 'echo working >&2; sed 1d | tr a-z n-za-m'")
			f.closeout(doc, "new\n")
		},
		"long-running": func(f *fixture) {
			f.need("git-lfs", "git-lfs")
			f.sh("git lfs install --local --skip-repo && git lfs track doc.md && git add --renormalize . && git add . && git commit -qm lfs")
			f.closeout(doc, "new\n")
			f.expect("git cat-file blob HEAD:$1 | tail -1", "size 4", doc)
		},
		"safecrlf": func(f *fixture) {
			f.sh("git config core.safecrlf true && echo 'doc.md eol=crlf' >.gitattributes")
			f.refuses(change(doc, "a\r\nb\n"), FilterFailed)
		},
		"on a file stored with CRLF": func(f *fixture) {
			f.sh(`printf 'old\r\n' >$1 && git commit -qam crlf && echo 'doc.md text=auto ident' >.gitattributes`, doc)
			f.refusesUntil(doc, FilterFailed, "git add --renormalize", "git add --renormalize notes/doc.md && git commit -qm lf")
		},
	})
}
