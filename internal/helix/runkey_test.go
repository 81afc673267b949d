package helix

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
)

// Helix puts the buffer's name into a command's arguments as it is, and then reads them as JSON.
func TestTheRunKeyGarblesNoName(t *testing.T) {
	argument := regexp.MustCompile(`docsync\.run ("[^"]*")`)
	for system, names := range map[string][]string{"linux": {"docs/my plan.md"}, "windows": {`docs\plan.md`, `docs\notes.md`}} {
		settings := suggestedOn(system)
		if _, err := decode(settings); err != nil || !strings.Contains(settings, "A-ret = ") {
			t.Errorf("%s has no run key (%v):\n%s", system, err, settings)
		}
		for _, match := range argument.FindAllStringSubmatch(settings, -1) {
			for _, name := range names {
				var sent string
				err := json.Unmarshal([]byte(strings.ReplaceAll(match[1], "%{buffer_name}", name)), &sent)
				if sent != name {
					t.Errorf("on %s, %s is sent as %q (%v)", system, name, sent, err)
				}
			}
		}
	}
}
