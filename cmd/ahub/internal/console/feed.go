package console

import (
	"fmt"
	"time"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
)

// Entry describes one entry of the hub's feed. Only its first line starts at the margin.
func Entry(entry control.Entry) string {
	clock := entry.At.Time().Format(time.TimeOnly)
	if request := entry.Approval; request != nil {
		return clock + " ? " + approvalHeading(*request, entry.At) + "\n" + glimpse(*request)
	}
	if entry.Message == nil {
		return clock + " * " + Line(entry.Notice) + "\n"
	}
	text := clock + " " + heading(entry.Message) + "\n" + Body(entry.Message.Body)
	if entry.Notice != "" {
		text += "  ! " + Line(entry.Notice) + "\n"
	}
	return text
}

func heading(message *envelope.Envelope) string {
	labels := string(message.Priority)
	if message.Kind != envelope.KindChat {
		labels += ", " + string(message.Kind)
	}
	if message.Task != 0 {
		labels += fmt.Sprintf(" #%d", message.Task)
	}
	return Line(fmt.Sprintf("%s -> %s [%s]", message.From, Audience(message.To), labels))
}
