//go:build unix

package runner_test

import (
	"context"
	"encoding/json"
	"strings"
	"sync/atomic"
	"testing"

	"docsync/internal/testing/rig"
	"docsync/ipc"
)

func TestAFloodOfNoticesGivesEditorsFewReportsAndTheLast(t *testing.T) {
	r := withLivingAgent(t)
	owner := r.OpenBuffer("owner").Connect()
	var reports atomic.Int64
	second, err := r.Connect(t.Context(), func(_ context.Context, _ *ipc.Conn, method string, params json.RawMessage) (any, error) {
		if method == "editor/status" && strings.Contains(string(params), "Notice ") {
			reports.Add(1)
		}
		return nil, nil
	})
	r.Check(err)
	defer second.Close()
	buffer := ipc.Buffer{Path: "doc.md", Editor: "second", Seq: 1, Lines: strings.Split(r.Read("doc.md"), "\n"), EOL: "\n"}
	r.Check(second.Call(t.Context(), "editor/open", buffer, nil))

	r.Write("../home/turn.sh", `for n in $(seq 500); do update '"notice","severity":"warning","title":"Notice '$n'"'; done
		gate; say Done.`)
	run := r.Start("run", rig.Doc)
	r.Await("the last notice", func() bool {
		work := owner.Shown().Work
		return work != nil && work.Notice == "Notice 500"
	})
	r.OpenGate()
	run.Result()
	if n := reports.Load(); n == 0 || n > 250 {
		t.Errorf("500 notices gave %d reports", n)
	}
	wantFields(t, r.Must("show", rig.Doc), map[string]string{"notices.0": "Notice 1", "notices.499": "Notice 500"})
}
