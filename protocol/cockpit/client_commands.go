package cockpit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"ahub/protocol/codec"
)

// The reasons for which a Client does not send a command.
var (
	ErrNoKey    = errors.New("a command needs an idempotency key")
	ErrInFlight = errors.New("that key, or another snapshot, still waits for its answer")
)

// Snapshot fetches the board, which the client keeps unless its stream is live. reason is for the hub's logs.
func (c *Client) Snapshot(ctx context.Context, reason string) (Snapshot, error) {
	board, err := post[Snapshot](ctx, c, SnapshotPath, "", SnapshotCommand{Reason: reason})
	if err != nil {
		return board, err
	}
	c.step(func() {
		if board.Protocol == Protocol {
			c.loop.Seed(board)
			return
		}
		err = &Error{Code: ProtocolMismatch, Detail: fmt.Sprintf("the hub speaks protocol %d and this client %d", board.Protocol, Protocol)}
		c.stopIfRejected(err)
	})
	return board, err
}

// Dispatch asks once. After an error nobody knows whether it took effect: send it again with the same key.
func (c *Client) Dispatch(ctx context.Context, command DispatchCommand) (DispatchAnswer, error) {
	if command.IdempotencyKey == "" {
		return DispatchAnswer{}, ErrNoKey
	}
	return post[DispatchAnswer](ctx, c, DispatchPath, command.IdempotencyKey, command)
}

// Approve answers once. The approval leaves the board when the stream says so.
func (c *Client) Approve(ctx context.Context, command ApproveCommand) (ApproveAnswer, error) {
	if command.IdempotencyKey == "" {
		return ApproveAnswer{}, ErrNoKey
	}
	return post[ApproveAnswer](ctx, c, ApprovePath, command.IdempotencyKey, command)
}

func post[Answer, Command any](ctx context.Context, c *Client, path, key string, command Command) (answer Answer, err error) {
	c.mu.Lock()
	taken := c.inFlight[key]
	c.inFlight[key] = true
	c.mu.Unlock()
	if taken {
		return answer, ErrInFlight
	}
	defer c.step(func() {
		delete(c.inFlight, key)
		c.stopIfRejected(err)
	})
	body, err := codec.Marshal(command)
	if err == nil {
		body, err = c.exchange(ctx, path, body)
	}
	if err == nil {
		err = codec.Unmarshal(body, &answer)
	}
	return answer, err
}

func (c *Client) exchange(ctx context.Context, path string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.endpoint.origin()+path, bytes.NewReader(body))
	if err = errors.Join(err, c.endpoint.Check(time.Now())); err != nil {
		return nil, err
	}
	request.Header, _ = c.endpoint.credentials()
	request.Header.Set("Content-Type", "application/json")
	response, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, errorIn(response)
	}
	return io.ReadAll(io.LimitReader(response.Body, maxMessageBytes))
}

// errorIn goes by the status if the body is no Error, as when a relay answers.
func errorIn(response *http.Response) *Error {
	var refusal Error
	if body, err := io.ReadAll(io.LimitReader(response.Body, maxMessageBytes)); err == nil && codec.Unmarshal(body, &refusal) == nil && refusal.Code != "" {
		return &refusal
	}
	if response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden {
		return &Error{Code: Unauthorized, Detail: response.Status}
	}
	return &Error{Code: Unavailable, Detail: response.Status, Retryable: true}
}
