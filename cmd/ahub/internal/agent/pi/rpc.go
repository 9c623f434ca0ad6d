package pi

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"ahub/cmd/ahub/internal/agent/launch"
	"ahub/protocol/codec"
	"ahub/protocol/envelope"
)

// dialogs are the requests for which an extension waits.
var dialogs = []string{"select", "confirm", "input", "editor"}

// rpcEvent is a line that Pi prints in RPC mode.
type rpcEvent struct {
	Type   string `json:"type"`
	ID     string `json:"id"`
	Method string `json:"method"`
	Error  string `json:"error"`
}

type dialogResponse struct {
	Type      string `json:"type"`
	ID        string `json:"id"`
	Cancelled bool   `json:"cancelled"`
}

// runRPC runs Pi without a terminal. It lives for as long as its input is open.
func runRPC(ctx context.Context, session *launch.Session, args []string) error {
	stdin, commands, err := os.Pipe()
	if err != nil {
		return err
	}
	defer stdin.Close()
	defer commands.Close()
	events, stdout, err := os.Pipe()
	if err != nil {
		return err
	}
	defer events.Close()
	defer stdout.Close()
	process, err := session.Start(launch.Command{Args: append(args, "--mode", "rpc"), Stdin: stdin, Stdout: stdout, Stderr: os.Stderr})
	if err != nil {
		return err
	}
	go attend(events, commands)
	return process.Wait(ctx)
}

// attend logs the errors of extensions, and cancels their dialogs, which nobody could answer.
func attend(events io.Reader, commands io.Writer) {
	lines := bufio.NewReader(events)
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		var event rpcEvent
		switch {
		case codec.Unmarshal(line, &event) != nil:
		case event.Type == "extension_error":
			fmt.Fprintln(os.Stderr, "ahub: an extension failed:", envelope.Printable(event.Error))
		case event.Type == "extension_ui_request" && slices.Contains(dialogs, event.Method):
			response, _ := codec.Marshal(dialogResponse{Type: "extension_ui_response", ID: event.ID, Cancelled: true})
			_, _ = commands.Write(append(response, '\n')) // fails only once Pi has gone
		}
	}
}
