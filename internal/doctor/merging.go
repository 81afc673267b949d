package doctor

import "docsync/internal/gitmerge"

func (v *visit) merging() {
	if (gitmerge.Clone{Tree: v.tree, Env: v.env}).IsInstalled(v.ctx) {
		v.add("merging", OK, "", "git merges conversations by whole turns")
		return
	}
	v.add("merging", Note, "Run `docsync install git`.", "two branches that each take a turn in one conversation will conflict")
}
