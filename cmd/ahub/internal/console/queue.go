package console

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// Queue lists journal rows, and says how many older settled ones are hidden.
func Queue(rows []control.Row, hidden int, now envelope.Millis) string {
	if len(rows) == 0 {
		return "No deliveries.\n"
	}
	var t table
	t.add("ID", "PEER", "STATE", "REV", "AGE", "MESSAGES", "REASON")
	for _, row := range rows {
		t.add(row.ID, string(row.Peer), string(row.State), strconv.FormatUint(row.Revision, 10),
			span(now.Sub(row.CreatedAt)), contents(row), brief(row.Reason))
	}
	if hidden > 0 {
		return t.String() + fmt.Sprintf("Not shown: %s. Add --all for everything.\n", count(hidden, "older settled row", "older settled rows"))
	}
	return t.String()
}

func contents(row control.Row) string {
	var senders []envelope.PeerID
	for _, message := range row.Originals {
		if !slices.Contains(senders, message.From) {
			senders = append(senders, message.From)
		}
	}
	if len(senders) == 0 {
		return ""
	}
	return fmt.Sprintf("%d from %s", len(row.Originals), envelope.JoinPeers(senders))
}

// Row describes one journal row, with its messages.
func Row(row control.Row) string {
	var t table
	t.field("id", row.ID)
	t.field("peer", string(row.Peer))
	t.field("state", string(row.State))
	t.field("reason", row.Reason)
	t.field("revision", strconv.FormatUint(row.Revision, 10))
	t.field("route", string(row.Route))
	t.field("follows", row.PreviousID)
	t.field("created", stamp(row.CreatedAt))
	t.field("updated", stamp(row.UpdatedAt))
	if row.Resolution != nil {
		t.field("resolved", string(row.Resolution.Action)+": "+row.Resolution.Reason)
	}
	var out strings.Builder
	out.WriteString(t.String())
	for _, original := range row.Originals {
		fmt.Fprintf(&out, "\n%s, id %s\n%s", heading(&original), original.ID, Body(original.Body))
	}
	if row.Digest != "" {
		out.WriteString("\nhanded over as this summary\n" + Body(row.Digest))
	}
	if row.State == record.NeedsReview {
		out.WriteString("\nNobody knows whether " + string(row.Peer) + " handled this. To send it again:\n" + resolveHint(row, "  ") + "\n")
	}
	return out.String()
}

func resolveHint(row control.Row, indent string) string {
	return fmt.Sprintf("%sahub queue resolve %s --revision %d --action retry --reason 'not handled'\n"+
		"%[1]s(or --action completed if it was handled, --action discard to drop it)", indent, row.ID, row.Revision)
}
