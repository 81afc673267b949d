package gitclose

import (
	"context"
	"slices"
	"strings"
)

// settings is git's configuration, with includes resolved. It is read afresh for
// every commit: a stale answer could commit plaintext past a new filter.
type settings map[string][]string

func (r *Repository) settings(ctx context.Context) (settings, error) {
	records, err := r.records(ctx, call{args: []string{"config", "-z", "--list"}})
	s := settings{}
	for _, record := range records {
		key, value, hasValue := strings.Cut(record, "\n")
		if !hasValue {
			value = "true"
		}
		s[key] = append(s[key], value)
	}
	return s, err
}

// value takes a key as git lists it: in lower case, apart from a subsection.
func (s settings) value(key string) string {
	if values := s[key]; len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

// on reports whether key has a value other than one of git's words for false.
func (s settings) on(key string) bool {
	return !slices.Contains([]string{"", "false", "no", "off", "0"}, strings.ToLower(s.value(key)))
}

// set overrides a setting whose key holds a name that the user chose. `git -c`
// would split such a key at an equals sign.
func (c *call) set(key, value string) {
	variable := "GITCLOSE_" + strings.ToUpper(value)
	c.options = append(c.options, "--config-env="+key+"="+variable)
	c.env = append(c.env, variable+"="+value)
}
