package create

import (
	"cmp"
	"encoding/json"
	"path"
	"regexp"
	"strings"

	"docsync/internal/process"
	"docsync/internal/turn"
	"docsync/ipc"
	"docsync/patch"
)

var (
	plainName  = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_.-]*$`)
	titleMarks = strings.NewReplacer(`\`, `\\`, "*", `\*`, "<", "&lt;", "__", `\_\_`)
	// closingHashes would be read as the end of the heading, and dropped.
	closingHashes = regexp.MustCompile(`(^| )(#+)$`)
)

const components = "<!-- agent:status -->\n<!-- /agent:status -->\n\n" + turn.EmptyExchange

// template returns a new document. Prettier leaves it as it is.
func template(p ipc.Params, session string) (string, error) {
	frontmatter := "---\n" + strings.Join(fields(session, p.Agent), "\n") + "\n---\n"
	empty := patch.Parse(frontmatter + "\n# " + heading(p) + "\n\n" + components)
	plan, err := patch.PlanPatches(empty, empty, []patch.Patch{{Component: "exchange", Content: p.Prompt}}, "")
	if err != nil {
		return "", err
	}
	return plan.Live.Text(), nil
}

// fields returns the lines of a conversation's frontmatter.
func fields(session, agent string) []string {
	lines := []string{"agent_doc_session: " + session, "agent_doc_format: template"}
	if plainName.MatchString(agent) {
		lines = append(lines, "agent: "+agent)
	} else if agent != "" {
		quoted, _ := json.Marshal(agent) // a string always can be
		lines = append(lines, "agent: "+string(quoted))
	}
	return lines
}

// heading returns the title, else the prompt's first words, else the file's name, as Markdown that shows just that.
func heading(p ipc.Params) string {
	title := process.OneLine(p.Title)
	if title == "" && strings.TrimSpace(p.Prompt) != "" {
		title = process.OneLine(turn.FirstWords(p.Prompt))
	}
	fileName := strings.TrimSuffix(path.Base(p.Path), path.Ext(p.Path))
	title = cmp.Or(title, process.OneLine(fileName), "Conversation")
	return closingHashes.ReplaceAllString(titleMarks.Replace(title), `$1\$2`)
}
