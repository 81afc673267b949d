// Command full-content is a client that does what the socket forbids: it tries
// to overwrite a whole document. Give it the output of `docsync endpoint FILE --json`.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"

	"docsync/ipc"
)

func main() {
	var target struct {
		ipc.Endpoint
		Path string `json:"path"`
	}
	if err := json.NewDecoder(os.Stdin).Decode(&target); err != nil {
		log.Fatal(err)
	}
	conn, err := ipc.Dial(context.Background(), target.Endpoint, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer conn.Close()
	params := map[string]string{"path": target.Path, "fullContent": "# Gone\n"}
	refusal := ipc.AsError(conn.Call(context.Background(), "doc/patch", params, nil))
	if refusal == nil {
		log.Fatal("the daemon did not refuse")
	}
	fmt.Printf("refused (%s): %s\n", refusal.Code, refusal.Message)
}
