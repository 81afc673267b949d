package gitclose

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

// identity asks git who has a role, "AUTHOR" or "COMMITTER", and when.
func (r *Repository) identity(ctx context.Context, role string) (string, error) {
	who, err := r.line(ctx, "var", "GIT_"+role+"_IDENT")
	if said := complaint(err); said != "" {
		_, cause, _ := strings.Cut(said, "fatal: ")
		return "", refuse(NoIdentity, "Set one with `git config --global user.name NAME` and `git config --global user.email ADDRESS`.",
			"git has no identity to commit with: %s", cmp.Or(cause, said))
	}
	return who, err
}

// author returns the committer, unless something gives one of the two roles a name, an address or a date of its own.
func (r *Repository) author(ctx context.Context, s settings, committer string) (string, error) {
	isForOneRole := func(variable string) bool {
		variable = strings.ToUpper(variable) // Windows ignores its case
		return strings.HasPrefix(variable, "GIT_AUTHOR_") || strings.HasPrefix(variable, "GIT_COMMITTER_")
	}
	isSet := func(key string) bool { return s[key] != nil }
	roleSettings := []string{"author.name", "author.email", "committer.name", "committer.email"}
	if slices.ContainsFunc(r.env, isForOneRole) || slices.ContainsFunc(roleSettings, isSet) {
		return r.identity(ctx, "AUTHOR")
	}
	return committer, nil
}
