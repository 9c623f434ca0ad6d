package acp

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"ahub/cmd/ahub/internal/agent/launch"
	"ahub/protocol/envelope"
)

const (
	maxLineBytes = 64 << 20
	// maxStrayLines leaves room for a banner or a logger that writes to the wrong stream.
	maxStrayLines = 200
	maxErrorChars = 500
)

// The error codes that say more than that a call failed.
const (
	codeAuthRequired   = -32000
	codeInvalidRequest = -32600
	codeMethodNotFound = -32601
	codeInvalidParams  = -32602
	codeInternal       = -32603
)

// listen takes the agent's updates itself and passes the rest on to the SDK, which would hang up
// on a burst of more than 1024 of them. It returns nil at the end of the output.
func (a *adapter) listen(output io.Reader, calls io.Writer) error {
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, maxLineBytes)
	for stray := 0; lines.Scan(); {
		var frame struct {
			ID, Params json.RawMessage
			Method     string
		}
		if json.Unmarshal(lines.Bytes(), &frame) != nil || frame.ID == nil && frame.Method == "" {
			launch.Logf("not ACP: %s", envelope.Clip(lines.Text(), maxErrorChars))
			if stray++; stray > maxStrayLines {
				return errors.New("the agent's output is not ACP; check that the command starts its ACP mode")
			}
			continue
		}
		if stray = 0; frame.Method != sdk.ClientMethodSessionUpdate {
			_, _ = fmt.Fprintf(calls, "%s\n", lines.Bytes()) // if the SDK has hung up, the run is ending
			continue
		}
		var notice sdk.SessionNotification
		if err := json.Unmarshal(frame.Params, &notice); err != nil {
			launch.Logf("skipped an update: %v", err)
			continue
		}
		a.updated(notice)
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("the agent wrote a line of over %d MiB", maxLineBytes>>20)
	}
	return nil
}

// asked answers the agent's requests. It is offered no files and no terminals, and so uses its own.
func (a *adapter) asked(ctx context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	if method != sdk.ClientMethodSessionRequestPermission {
		return nil, sdk.NewMethodNotFound(method)
	}
	var request sdk.RequestPermissionRequest
	if err := json.Unmarshal(params, &request); err != nil {
		return nil, sdk.NewInvalidParams(err.Error())
	}
	return sdk.RequestPermissionResponse{Outcome: a.permit(ctx, request)}, nil
}

// refusal is an error that the agent answered with.
type refusal struct {
	method string
	*sdk.RequestError
}

func (r refusal) Error() string {
	said := envelope.Clip(envelope.OneLine(r.Message+" "+string(r.Data)), maxErrorChars)
	if r.Code == codeAuthRequired {
		return fmt.Sprintf("the agent needs authentication (%s); run it by itself and log in, or give it its key", said)
	}
	return fmt.Sprintf("%s failed: %s", r.method, said)
}

// call waits until the agent answers or is gone. Giving up earlier would leave the request running.
func call[Response, Request any](a *adapter, method string, request Request) (Response, error) {
	response, err := sdk.SendRequest[Response](a.conn, context.Background(), method, request)
	failure, answered := errors.AsType[*sdk.RequestError](err)
	if !answered {
		return response, err
	}
	// The SDK words a broken pipe as an internal error of the agent's, and may do so before the exit is known.
	if failure.Code == codeInternal {
		select {
		case <-a.conn.Done():
			return response, a.whyGone()
		case <-time.After(drainLimit):
		}
	}
	return response, refusal{method, failure}
}
