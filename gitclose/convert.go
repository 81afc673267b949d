package gitclose

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	"docsync/internal/paths"
)

const filterHint = "Install or unlock the filter that .gitattributes names, or correct the setting that git reports, so that `git add` and `git checkout` handle the file without an error."

// attributes holds those of a path's attributes that change what git stores,
// each as "set", "unset" or its value.
type attributes map[string]string

// attributes asks git for the attributes of the paths, as seen with that index.
func (r *Repository) attributes(ctx context.Context, index string, paths []string) (map[string]attributes, error) {
	records, err := r.records(ctx, call{
		args:  []string{"check-attr", "-z", "--stdin", "filter", "ident", "working-tree-encoding", "text", "crlf", "eol"},
		env:   []string{"GIT_INDEX_FILE=" + index},
		stdin: []byte(strings.Join(paths, "\x00") + "\x00"),
	})
	all := map[string]attributes{}
	for ; len(records) >= 3; records = records[3:] {
		if path, name, value := records[0], records[1], records[2]; value != "unspecified" {
			if all[path] == nil {
				all[path] = attributes{}
			}
			all[path][name] = value
		}
	}
	return all, err
}

func (a attributes) has(name string) bool { return a[name] != "" && a[name] != "unset" }

// rewrites reports whether git changes more than line ends.
func (a attributes) rewrites() bool {
	return a.has("filter") || a.has("ident") || a.has("working-tree-encoding")
}

// guessesText reports whether git decides from the content whether to convert line ends.
func (a attributes) guessesText(s settings) bool {
	text := cmp.Or(a["text"], a["crlf"])
	return text == "auto" || text == "" && !a.has("eol") && s.on("core.autocrlf")
}

// clean returns the id of the blob that `git add` would make of c's content.
// current is the blob that it replaces, if any.
func (r *Repository) clean(ctx context.Context, b builder, s settings, a attributes, c Change, current string) (string, error) {
	if err := r.checkSparseAttributes(ctx, s, c.Path); err != nil {
		return "", err
	}
	if len(a) == 0 && !s.on("core.autocrlf") {
		return b.blob(ctx, c.Content)
	}

	// hash-object reads no index. `git add` takes from it the .gitattributes
	// files that the work tree lacks, and whether a file's CRLFs are to stay.
	keepsCRLF := false
	err := together(
		func() error {
			seen, err := r.attributes(ctx, filepath.Join(r.GitDir, privatePrefix+"absent"), []string{c.Path})
			if err == nil && !maps.Equal(seen[c.Path], a) {
				return refuse(FilterFailed, "Bring the .gitattributes file back with `git restore`, or stage its removal with `git rm`.",
					"a .gitattributes file that applies to %q is in the index but not in the work tree", c.Path)
			}
			return err
		},
		func() error {
			if !a.guessesText(s) || !a.rewrites() && !bytes.Contains(c.Content, []byte("\r\n")) {
				return nil
			}
			out, err := r.line(ctx, "ls-files", "--eol", "--", literal(c.Path)[0])
			keepsCRLF = strings.HasPrefix(out, "i/crlf") || strings.HasPrefix(out, "i/mixed")
			return err
		})
	switch {
	case err != nil:
		return "", err
	case keepsCRLF && a.rewrites():
		return "", refuse(FilterFailed, "Run `git add --renormalize` on the file and commit it.",
			"%q is stored with CRLF line ends, which cannot be kept while it is also filtered", c.Path)
	case keepsCRLF:
		return b.blob(ctx, c.Content)
	}

	hash := call{args: []string{"hash-object", "-w", "--stdin", "--path=" + c.Path}, stdin: c.Content}
	driver := "filter." + a["filter"]
	onlySmudges := s[driver+".smudge"] != nil && s[driver+".clean"] == nil && s[driver+".process"] == nil
	if a.has("filter") && !onlySmudges {
		// Otherwise git stores the plaintext when the filter fails or is not set up.
		hash.set(driver+".required", "true")
	}
	id, err := r.lineOf(ctx, hash)
	if err != nil {
		return "", refuseIfGitFailed(err, FilterFailed, filterHint, fmt.Sprintf("%q cannot be converted for git", c.Path))
	}
	// A filter that encrypts may never give the same blob twice.
	replacesAnother := current != "" && id != current
	if a.has("filter") && replacesAnother && r.checksOutAs(ctx, current, c) {
		return current, nil
	}
	return id, nil
}

func (r *Repository) checksOutAs(ctx context.Context, blob string, c Change) bool {
	o, err := r.readObjects(ctx)
	if err != nil {
		return false
	}
	defer o.Close()
	content, err := r.smudge(ctx, o, blob, c.Path)
	return err == nil && bytes.Equal(content, c.Content)
}

// checkSparseAttributes refuses a path whose .gitattributes a sparse checkout
// leaves out. Some gits then report no attributes, with the index or without.
func (r *Repository) checkSparseAttributes(ctx context.Context, s settings, path string) error {
	if !s.on("core.sparsecheckout") {
		return nil
	}
	var missing []string
	for _, folder := range folders(path) {
		if file := folder + "/.gitattributes"; !paths.Exists(r.onDisk(file)) {
			missing = append(missing, file)
		}
	}
	staged, err := r.indexEntries(ctx, r.index, missing)
	for _, file := range missing {
		if staged[file].skipWorktree {
			return refuse(FilterFailed, "Add the file's folder to the checkout with `git sparse-checkout add`.",
				"%q applies to %q but is outside the sparse checkout", file, path)
		}
	}
	return err
}
