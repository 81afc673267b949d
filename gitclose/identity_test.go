package gitclose

import "testing"

func TestEachRoleKeepsItsOwnIdentity(t *testing.T) {
	const roles = "git log -1 --format='%an %ae, %cn %ce'"
	eachGit(t, func(f *fixture) {
		f.seed()
		for _, c := range []struct{ setting, variable, want string }{
			{"author.name", "GIT_AUTHOR_NAME", "Other test@example.com, Test test@example.com"},
			{"author.email", "GIT_AUTHOR_EMAIL", "Test Other, Test test@example.com"},
			{"committer.name", "GIT_COMMITTER_NAME", "Test test@example.com, Other test@example.com"},
			{"committer.email", "GIT_COMMITTER_EMAIL", "Test test@example.com, Test Other"},
		} {
			f.with(c.variable + "=Other").commit(change(doc, c.variable))
			f.expect(roles, c.want)

			f.sh("git config $1 Other", c.setting)
			f.commit(change(doc, c.setting))
			f.expect(roles, c.want)
			f.sh("git config --unset $1", c.setting)
		}
	})
}
