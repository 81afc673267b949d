package rig

import (
	"context"

	"docsync/ipc"
)

// Dial returns a connection for a client that makes many calls, as a stream does. It ignores notifications.
func (r *Rig) Dial() *ipc.Conn {
	conn, err := r.connect(context.Background(), r.Dir, r.Env, new(Call).hear)
	r.Check(err)
	r.T.Cleanup(func() { conn.Close() })
	return conn
}

// Connect returns a connection for a client that takes the daemon's messages itself, and closes it.
func (r *Rig) Connect(ctx context.Context, handle ipc.Handler) (*ipc.Conn, error) {
	return r.connect(ctx, r.Dir, r.Env, handle)
}
