package helix

import (
	"errors"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// The decoder does not say where a key is, and a line that looks right may lie in a comment or a string.
// So each possible edit is decoded, and the one is taken that gives the settings that are wanted.

const (
	serverName = "docsync"
	serversKey = "language-servers"
)

type table = map[string]any

var errForm = errors.New("it is written in a form that docsync cannot edit")

// withServer returns the text of a languages.toml that defines the server and uses it for Markdown.
func withServer(text, program string, defaults func() []string) (string, error) {
	body := strings.TrimPrefix(text, "\uFEFF")
	byteOrderMark := text[:len(text)-len(body)]
	body, err := withDefinition(body, program)
	if err != nil {
		return "", err
	}
	body, err = withUse(body, defaults)
	return byteOrderMark + body, err
}

// withDefinition leaves a definition that is there as it is.
func withDefinition(text, program string) (string, error) {
	want, err := decode(text)
	if err != nil {
		return "", err
	}
	servers, _ := want["language-server"].(table)
	if servers[serverName] != nil {
		return text, nil
	}
	if definedInline.MatchString(text) { // the decoder would let a table be added to it, and Helix would not
		return "", errForm
	}
	all := table{serverName: table{"command": program, "args": []any{"lsp"}}}
	maps.Copy(all, servers)
	want["language-server"] = all
	return firstThatGives(want, withTable(text, "[language-server."+serverName+"]", "command = "+literal(program), `args = ["lsp"]`))
}

var (
	definedInline = regexp.MustCompile(`(?m)^[ \t]*["']?language-server["']?[ \t]*=`)
	namesMarkdown = regexp.MustCompile(`name["']?[ \t]*=[ \t]*["']markdown["']`)
	// serverList finds the start of a list of servers.
	serverList = regexp.MustCompile(serversKey + `["']?[ \t]*=[ \t]*\[`)
)

func withUse(text string, defaults func() []string) (string, error) {
	want, err := decode(text)
	if err != nil {
		return "", err
	}
	languages, _ := want["language"].([]any)
	markdown := markdownIn(languages)
	if listed, hasList := markdown[serversKey].([]any); hasList {
		if slices.ContainsFunc(listed, isOurServer) {
			return text, nil
		}
		markdown[serversKey] = append(listed, serverName)
		return firstThatGives(want, withListItem(text)...)
	}

	var servers []any
	for _, name := range append(defaults(), serverName) {
		servers = append(servers, name)
	}
	setting := serversKey + " = " + literal(servers)
	if markdown == nil {
		want["language"] = append(languages, table{"name": "markdown", serversKey: servers})
		return firstThatGives(want, withTable(text, "[[language]]", `name = "markdown"`, setting))
	}
	markdown[serversKey] = servers
	return firstThatGives(want, withSetting(text, setting)...)
}

// markdownIn returns the entry whose list of servers counts, or nil. Helix lets a later entry override an earlier one.
func markdownIn(languages []any) (found table) {
	for _, language := range languages {
		entry, _ := language.(table)
		overrides := entry[serversKey] != nil || found[serversKey] == nil
		if entry["name"] == "markdown" && overrides {
			found = entry
		}
	}
	return found
}

// isOurServer takes a name, or a table that has a name and limits the server's features.
func isOurServer(item any) bool {
	if entry, isTable := item.(table); isTable {
		item = entry["name"]
	}
	return item == serverName
}

// withListItem returns the text with the server's name at each place where a list of servers might end.
func withListItem(text string) (candidates []string) {
	const longestList = 4096
	for _, match := range serverList.FindAllStringIndex(text, -1) {
		start := match[1]
		candidates = append(candidates, text[:start]+literal(serverName)+text[start:])
		for at := start; at < min(len(text), start+longestList); at++ {
			if strings.ContainsRune(`"'}`, rune(text[at])) {
				candidates = append(candidates, text[:at+1]+", "+literal(serverName)+text[at+1:])
			}
		}
	}
	return candidates
}

// withSetting returns the text with a setting after each name of Markdown: on the next line, and as in an inline table.
func withSetting(text, setting string) (candidates []string) {
	for _, match := range namesMarkdown.FindAllStringIndex(text, -1) {
		end := match[1]
		rest, _, _ := strings.Cut(text[end:], "\n")
		lineEnd := end + len(strings.TrimSuffix(rest, "\r"))
		candidates = append(candidates, text[:end]+", "+setting+text[end:], text[:lineEnd]+eolOf(text)+setting+text[lineEnd:])
	}
	return candidates
}

// withTable adds lines at the end, after a blank one.
func withTable(text string, lines ...string) string {
	eol := eolOf(text)
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += eol
	}
	if text != "" {
		text += eol
	}
	return text + strings.Join(lines, eol) + eol
}

func eolOf(text string) string {
	if strings.Contains(text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// literal spells a string, or a list of them, in TOML.
func literal(value any) string {
	encoded, _ := toml.Marshal(table{"v": value}) // these always have a form
	return strings.TrimSpace(strings.TrimPrefix(string(encoded), "v = "))
}

func firstThatGives(want table, candidates ...string) (string, error) {
	for _, candidate := range candidates {
		if got, err := decode(candidate); err == nil && reflect.DeepEqual(got, want) {
			return candidate, nil
		}
	}
	return "", errForm
}

// decode gives the languages one type, whether they are written as tables or inline.
func decode(text string) (table, error) {
	settings := table{}
	if _, err := toml.Decode(text, &settings); err != nil {
		return nil, err
	}
	if entries, areTables := settings["language"].([]table); areTables {
		var languages []any
		for _, entry := range entries {
			languages = append(languages, entry)
		}
		settings["language"] = languages
	}
	return settings, nil
}
