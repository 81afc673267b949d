package ipc

// Protocol is the version of the wire protocol. It rises only for a change that old clients would misread.
const Protocol = 1

// Endpoint says how to reach a daemon.
type Endpoint struct {
	URL   string `json:"url"`   // a ws:// address on loopback
	Token string `json:"token"` // sent as "Authorization: Bearer TOKEN"; new with each daemon
	PID   int    `json:"pid"`   // the daemon's process
	Root  string `json:"root"`  // the work tree that it serves
}

// HelloParams is for the method "hello".
type HelloParams struct {
	// Env, as NAME=VALUE, is the environment for the agents, signers and tmux
	// that this connection's requests start. It is never stored.
	Env []string `json:"env,omitempty"`
}

// HelloResult answers "hello".
type HelloResult struct {
	Protocol int    `json:"protocol"` // the daemon's [Protocol]; a client must not go on with a later one than its own
	Version  string `json:"version"`  // the daemon's program version, such as "0.1.0"
	Root     string `json:"root"`     // the work tree, to which paths are relative
}
