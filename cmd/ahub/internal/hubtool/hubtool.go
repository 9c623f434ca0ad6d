// Package hubtool runs the hub's tools for a model, and words their results.
package hubtool

import (
	"context"
	"fmt"
	"slices"

	"ahub/cmd/ahub/internal/client"
	"ahub/cmd/ahub/internal/console"
	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/tool"
)

// ForWorkers returns the tools of a peer whose adapter brings it all its mail.
func ForWorkers() []tool.Tool {
	return slices.DeleteFunc(tool.All(), func(t tool.Tool) bool { return t.Name == tool.Inbox || t.Name == tool.DeliveryDone })
}

// Call runs one of ForWorkers. Its result is for the model, whether or not it failed.
func Call(ctx context.Context, hub *client.Client, t tool.Tool, args []byte) (result string, failed bool) {
	command, err := t.Command(args)
	if err == nil {
		result, err = Run(ctx, hub, command)
	}
	if err != nil {
		return Failure(t, err), true
	}
	return result, false
}

// Failure words an error as the result of a tool.
func Failure(t tool.Tool, err error) string {
	if t.Name == tool.Send {
		return "not sent: " + err.Error()
	}
	return "error: " + err.Error()
}

// Run sends the command of one of ForWorkers.
func Run(ctx context.Context, hub *client.Client, command control.Command) (string, error) {
	switch command := command.(type) {
	case control.Send:
		sent, err := client.Do(ctx, hub, command)
		return sent.String(), err
	case control.ListTasks:
		board, err := client.Do(ctx, hub, command)
		return asJSON(board.Tasks, err)
	case control.TaskDiff:
		diff, err := client.Do(ctx, hub, command)
		return console.Diff(diff), err
	case control.ShowTask:
		return asJSON(client.Do(ctx, hub, command))
	case control.Remember:
		saved, err := client.Do(ctx, hub, command)
		return saved.Text, err
	case control.Recall:
		found, err := client.Do(ctx, hub, command)
		return asJSON(found.Notes, err)
	case control.Checkpoint:
		saved, err := client.Do(ctx, hub, command)
		return saved.Text, err
	case control.For[control.TaskResult]:
		changed, err := client.Do(ctx, hub, command)
		return changed.Text, err
	default:
		return "", fmt.Errorf("this server cannot run %s", command.Op())
	}
}

func asJSON[T any](value T, err error) (string, error) {
	if err != nil {
		return "", err
	}
	encoded, err := codec.Marshal(value)
	return string(encoded), err
}
