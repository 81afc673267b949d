package agent

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"docsync/ipc"
)

// The clock in a synctest bubble is virtual, so these sleeps take no time.
func TestOnlySilenceTimesOut(t *testing.T) {
	for name, anHour := range map[string]func(context.Context, *silence){
		"of steady output": func(_ context.Context, s *silence) {
			for range 61 {
				time.Sleep(59 * time.Second)
				s.heard()
			}
		},
		"waiting for approval": func(ctx context.Context, s *silence) {
			slow := Observer{Permit: func(context.Context, ipc.Permission) string { time.Sleep(time.Hour); return "" }}
			v := &visit{answer: newAnswer(slow, 0, s), askingOver: ctx}
			v.turn.Store(&acpTurn{})
			v.ask(ctx, question{})
		},
		"waiting for the observer": func(_ context.Context, s *silence) {
			newAnswer(Observer{Text: func(string) { time.Sleep(time.Hour) }}, 0, s).pass("text")
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, abort := context.WithCancelCause(t.Context())
				s := &silence{limit: time.Minute}
				go s.watch(ctx, abort)
				anHour(ctx, s)
				time.Sleep(59 * time.Second)
				if ctx.Err() != nil {
					t.Fatal("timed out early")
				}
				time.Sleep(5 * time.Second)
				if ctx.Err() == nil || interruption(ctx).Code != "agent_timeout" {
					t.Fatal("did not time out")
				}
			})
		})
	}
}
