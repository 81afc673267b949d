package config

import (
	"errors"
	"reflect"
	"regexp"
	"strings"

	"github.com/BurntSushi/toml"

	"docsync/internal/errcode"
	"docsync/ipc"
)

// SetDefaultAgent sets agent in the user's settings, and returns that file. Every other byte of it stays.
func SetDefaultAgent(env []string, name string) (file string, err error) {
	files := Files(env, "")
	if len(files) == 0 {
		return "", ipc.Errorf(errcode.BadSettings, "Set HOME or XDG_CONFIG_HOME.", "there is no folder for your settings")
	}
	file = files[0]
	if err := EditFile(file, func(text string) (string, error) { return withDefaultAgent(text, name) }); err != nil {
		return "", ipc.Errorf(errcode.BadSettings, "Set agent at the top of that file yourself.", "%s cannot be changed: %v", file, err)
	}
	return file, nil
}

// agentLine finds the lines that look as if they set agent, in any case, as the decoder does.
// Its group is the value, in any of TOML's four kinds of string.
var agentLine = regexp.MustCompile(`(?im)^[ \t]*(?:agent|"agent"|'agent')[ \t]*=[ \t]*` +
	`("""(?s:\\.|[^\\])*?"{3,5}|'''(?s:.)*?'{3,5}|"(?:\\.|[^\\"\n])*"|'[^'\n]*')`)

// withDefaultAgent returns settings with a new value for the top-level agent, or else with a new first line.
//
// The decoder does not say where a key is, and a line that looks right may belong to a table or lie inside
// a string. So each possible edit is decoded, and the one is taken that has changed this setting and no other.
func withDefaultAgent(text, name string) (string, error) {
	body := strings.TrimPrefix(text, "\uFEFF")
	byteOrderMark := text[:len(text)-len(body)]
	_, others, err := splitAgent(body)
	if err != nil {
		return "", err
	}
	encoded, err := toml.Marshal(map[string]string{"agent": name})
	if err != nil {
		return "", err
	}
	line := strings.TrimSpace(string(encoded))
	_, value, _ := strings.Cut(line, " = ")

	candidates := []string{body}
	for _, match := range agentLine.FindAllStringSubmatchIndex(body, -1) {
		start, end := match[2], match[3]
		candidates = append(candidates, body[:start]+value+body[end:])
	}
	candidates = append(candidates, line+firstLineEnd(body)+body)

	for _, candidate := range candidates {
		agents, rest, err := splitAgent(candidate)
		setsName := err == nil && len(agents) == 1 && agents[0] == name
		if setsName && reflect.DeepEqual(rest, others) {
			return byteOrderMark + candidate, nil
		}
	}
	return "", errors.New("it sets agent twice, or in a form that docsync cannot edit")
}

// splitAgent decodes settings into the values of the top-level agent, however that is spelled, and all the rest.
func splitAgent(text string) (agents []any, rest map[string]any, err error) {
	rest = map[string]any{}
	if _, err := toml.Decode(text, &rest); err != nil {
		return nil, nil, err
	}
	for key, value := range rest {
		if strings.EqualFold(key, "agent") {
			agents = append(agents, value)
			delete(rest, key)
		}
	}
	return agents, rest, nil
}

func firstLineEnd(text string) string {
	if first, _, _ := strings.Cut(text, "\n"); strings.HasSuffix(first, "\r") {
		return "\r\n"
	}
	return "\n"
}
