package console

import (
	"fmt"
	"strconv"
	"strings"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

const maxLostAlerts = 5

// Status describes the hub, starting with what needs a person.
func Status(status control.Status, now envelope.Millis) string {
	var out strings.Builder
	if alerts := alertsOf(status, now); len(alerts) > 0 {
		out.WriteString("Needs attention\n")
		for _, alert := range alerts {
			out.WriteString("  ! " + alert + "\n")
		}
		out.WriteString("\n")
	}
	fmt.Fprintf(&out, "Hub for %s: up %s, pid %d, version %s, %s mode\n\n", Line(status.Root), span(now.Sub(status.StartedAt)), status.PID, Line(status.Version), Line(status.Coordination))
	out.WriteString(peerTable(status.Peers, now))
	out.WriteString("\nTasks: " + taskCounts(status.Tasks) + "\n")
	out.WriteString(uncommitted(status.Uncommitted))
	if status.Unattended {
		out.WriteString("\nThe hub is unattended: it allows every action unasked.\n")
	}
	if status.Failpoints {
		out.WriteString("\nFailpoints are on (see `ahub fault list`).\n")
	}
	return out.String()
}

func alertsOf(status control.Status, now envelope.Millis) []string {
	var alerts []string
	for _, request := range status.Approvals {
		alerts = append(alerts, approvalHeading(request, now)+strings.ReplaceAll("\n"+strings.TrimSuffix(glimpse(request), "\n"), "\n", "\n    "))
	}
	if status.StorageError != "" {
		alerts = append(alerts, "the store cannot be written, so sends fail: "+Line(status.StorageError))
	}
	for _, point := range status.Armed {
		alerts = append(alerts, fmt.Sprintf("the failpoint %s is armed with %s\n      ahub fault clear %[1]s", Line(point.Name), Line(point.Term)))
	}
	if status.RoutingError != "" {
		alerts = append(alerts, "the last good routing policy is still in force: "+Line(status.RoutingError))
	}
	if status.Crashed {
		alerts = append(alerts, "the previous run crashed; queued messages were kept (see `ahub logs`)")
	}
	for _, lost := range status.LostEdits[:min(len(status.LostEdits), maxLostAlerts)] {
		alerts = append(alerts, fmt.Sprintf("%s\n      ahub lost restore %d", describeLoss(lost), lost.ID))
	}
	if more := len(status.LostEdits) - maxLostAlerts; more > 0 {
		alerts = append(alerts, count(more, "more lost edit", "more lost edits")+" (see `ahub lost`)")
	}
	for _, row := range status.NeedsReview {
		alerts = append(alerts, fmt.Sprintf("a delivery to %s needs review: %s\n%s", row.Peer, Line(row.Reason),
			"      ahub queue show "+row.ID+"\n"+resolveHint(row, "      ")))
	}
	for _, peer := range status.Peers {
		if peer.Waiting != "" && peer.Kind == record.KindLocal {
			alerts = append(alerts, fmt.Sprintf("%s is held up by its endpoint (%s); see .agenthub/state/peer-%[1]s.log", peer.ID, Line(peer.Waiting)))
		} else if peer.Waiting != "" {
			alerts = append(alerts, fmt.Sprintf("%s waits for you at a prompt in its terminal: %s", peer.ID, Line(peer.Waiting)))
		}
		if peer.Quiet {
			alerts = append(alerts, fmt.Sprintf("%s has shown no sign of life in its turn; look at its terminal", peer.ID))
		}
		if peer.Limit != nil {
			alerts = append(alerts, fmt.Sprintf("%s hit a limit that lifts in %s: %s", peer.ID, span(peer.Limit.Until.Sub(now)), Line(peer.Limit.Reason)))
		}
		if peer.Failing {
			alerts = append(alerts, fmt.Sprintf("%s is failing: it rejects its deliveries (see `ahub queue list --peer %[1]s`)", peer.ID))
		}
	}
	return append(alerts, budgetAlerts(status.Budgets, now)...)
}

func peerTable(peers []control.PeerStatus, now envelope.Millis) string {
	if len(peers) == 0 {
		return "No peers yet. Start one with `ahub claude` or `ahub codex`, or add `ahub mcp` to any MCP client.\n"
	}
	var t table
	t.add("PEER", "KIND", "STATE", "QUEUED", "NOTES")
	for _, peer := range peers {
		t.add(string(peer.ID), string(peer.Kind), string(peer.State), strconv.Itoa(peer.Queued), peerNotes(peer, now))
	}
	return t.String()
}

func peerNotes(peer control.PeerStatus, now envelope.Millis) string {
	var notes []string
	note := func(applies bool, text string) {
		if applies {
			notes = append(notes, text)
		}
	}
	note(peer.WorkTree != "", "in "+Line(peer.WorkTree))
	note(peer.Headless, "headless")
	note(peer.ContextPath != "", "facts by "+peer.ContextPath)
	note(peer.Paused && peer.State != record.Paused, "paused")
	note(peer.QueuedImportant > 0, fmt.Sprintf("%d important", peer.QueuedImportant))
	note(peer.OldestQueuedAt > 0, "oldest queued "+span(now.Sub(peer.OldestQueuedAt))+" ago")
	note(peer.Unconfirmed > 0, count(peer.Unconfirmed, "hand-over", "hand-overs")+" unconfirmed")
	note(peer.LiveAccepted > 0, fmt.Sprintf("%d received and not finished", peer.LiveAccepted))
	note(peer.NeedsReview > 0, count(peer.NeedsReview, "needs", "need")+" review")
	return strings.Join(notes, ", ")
}

func taskCounts(counts map[record.TaskState]int) string {
	var parts []string
	for _, state := range record.TaskStates {
		if counts[state] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[state], state))
		}
	}
	if len(parts) == 0 {
		return "none"
	}
	return strings.Join(parts, ", ")
}
