package ipc_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"

	"docsync/ipc"
)

func Example() {
	// This stands in for the daemon, whose endpoint `docsync endpoint --json` prints.
	server := &ipc.Server{Handler: func(_ context.Context, _ *ipc.Conn, method string, _ json.RawMessage) (any, error) {
		if method == "hello" {
			return ipc.HelloResult{Protocol: ipc.Protocol}, nil
		}
		return nil, ipc.UnknownMethod(method)
	}}
	endpoint, err := server.Listen()
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()

	ctx := context.Background()
	conn, err := ipc.Dial(ctx, endpoint, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer conn.Close()
	var hello ipc.HelloResult
	if err := conn.Call(ctx, "hello", ipc.HelloParams{}, &hello); err != nil {
		log.Fatal(err)
	}
	fmt.Println("protocol", hello.Protocol)

	err = conn.Call(ctx, "doc/patch", map[string]string{"fullContent": "all of it"}, nil)
	fmt.Println(ipc.AsError(err).Code)
	// Output:
	// protocol 1
	// full_content_ipc_disabled
}
