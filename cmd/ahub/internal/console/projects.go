package console

import (
	"fmt"
	"strconv"
	"strings"

	"ahub/cmd/ahub/internal/registry"
	"ahub/protocol/envelope"
)

const noProjects = "No projects yet. One is listed once its hub has started, as with `ahub up`.\n"

// Projects lists the user's projects.
func Projects(reports []registry.Report, now envelope.Millis) string {
	if len(reports) == 0 {
		return noProjects
	}
	var t table
	t.add("ID", "HUB", "PEERS", "ALERTS", "ROOT")
	for _, r := range reports {
		var peers, alerts string
		if r.Status != nil {
			peers, alerts = strconv.Itoa(r.Attached()), strconv.Itoa(Alerts(r, now))
		}
		t.add(string(r.ID), string(r.State), peers, alerts, r.Root)
	}
	return t.String()
}

// Alerts counts what the status of a project leads with.
func Alerts(r registry.Report, now envelope.Millis) int {
	if r.Status == nil {
		return 0
	}
	return len(alertsOf(*r.Status, now))
}

// Remedy returns the next command for a project whose hub gave no status.
func Remedy(r registry.Report) string {
	switch r.State {
	case registry.Stopped:
		return "ahub up --project " + string(r.ID)
	case registry.Missing:
		return "ahub projects remove " + string(r.ID)
	default:
		return "ahub doctor --project " + string(r.ID)
	}
}

// Statuses describes the hub of each project.
func Statuses(reports []registry.Report, now envelope.Millis) string {
	if len(reports) == 0 {
		return noProjects
	}
	parts := make([]string, len(reports))
	for i, r := range reports {
		parts[i] = fmt.Sprintf("== %s  %s  (%s)\n", r.ID, Line(r.Root), r.State)
		if r.Problem != "" {
			parts[i] += Line(r.Problem) + "\n"
		}
		if r.Status != nil {
			parts[i] += Status(*r.Status, now)
		} else {
			parts[i] += "      " + Remedy(r) + "\n"
		}
	}
	return strings.Join(parts, "\n")
}
