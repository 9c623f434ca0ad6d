package console

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"ahub/cmd/ahub/internal/report"
	"ahub/protocol/envelope"
)

const (
	unknown = "unknown"
	// listWidth keeps a list and its label within a hundred columns.
	listWidth = 80
)

// Report words a report, section by section.
func Report(r *report.Report) string {
	sections := []string{reportHeading(r)}
	if len(r.Peers) > 0 {
		sections = append(sections, turnTable(r.Peers))
		for _, usage := range r.Usage {
			sections = append(sections, usageTable(usage))
		}
		sections = append(sections, r.UsageScope+"\n")
	}
	if r.Events > 0 {
		sections = append(sections, coordinationTable(r))
	}
	if len(r.Quotas) > 0 {
		sections = append(sections, quotaReadings(r.Quotas))
	}
	return strings.Join(sections, "\n")
}

func reportHeading(r *report.Report) string {
	heading := fmt.Sprintf("%s from %s to %s\n", grouped(r.Events, "event"), localTime(r.From), localTime(r.To))
	if r.Events == 0 && r.Since != "" {
		heading = fmt.Sprintf("No events since %s; without --since the report covers all that are kept.\n", localTime(r.Since))
	} else if r.Events == 0 {
		heading = "No events yet; a hub records them once `ahub up` has started it.\n"
	}
	if r.Damaged > 0 {
		heading += "Skipped " + grouped(r.Damaged, "damaged line") + ".\n"
	}
	if r.Partial {
		heading += "There are too many names or tasks to break them all down; --since narrows the report.\n"
	}
	return heading
}

func turnTable(peers []*report.Peer) string {
	var t table
	t.add("PEER", "TURNS", "BUSY MIN", "TOKENS", "ENDINGS")
	for _, peer := range peers {
		tokens := sumOf(peer.Tokens)
		if peer.SeveralProviders {
			tokens = "by provider, below"
		} else if peer.Tokens.Sum != nil && peer.Tokens.Calls < peer.Calls {
			tokens += " in " + coverage(peer.Tokens, peer.Calls)
		}
		t.add(string(peer.ID), number(peer.Turns), fmt.Sprintf("%.1f", peer.BusyMinutes), tokens, strings.Join(ranked(peer.Endings), ", "))
	}
	return t.String()
}

func usageTable(usage *report.Usage) string {
	heading := fmt.Sprintf("Usage of %s, from %s: %s", usage.Peer, usage.Source, grouped(usage.Calls, "call"))
	if usage.Provider != "" {
		heading += " to " + usage.Provider
	}
	var t table
	counter := func(label string, c report.Counter) {
		if c.Sum == nil {
			t.add(label, unknown)
		} else {
			t.add(label, sumOf(c)+" in "+coverage(c, usage.Calls))
		}
	}
	counter("input", usage.Input)
	counter("output", usage.Output)
	counter("cache read", usage.CacheRead)
	counter("cache write", usage.CacheWrite)
	counter("total", usage.Total)
	t.list("requested", models(usage.RequestedModels, usage.Calls))
	t.list("served", models(usage.ServedModels, usage.Calls))
	return Line(heading) + "\n  " + Hanging(t.String())
}

func models(counts report.Counts, calls int) (items []string) {
	for _, name := range byCount(counts) {
		items, calls = append(items, fmt.Sprintf("%s (%s)", name, number(counts[name]))), calls-counts[name]
	}
	if calls > 0 {
		items = append(items, fmt.Sprintf("%s (%s)", unknown, number(calls)))
	}
	return items
}

func coordinationTable(r *report.Report) string {
	var t table
	messages := r.Messages
	t.add("Messages", number(messages.Total))
	t.list("Dropped", ranked(messages.Dropped))
	t.add("Not delivered", fmt.Sprintf("%s stale, %s held back, %s overflow, %s undeliverable",
		number(messages.Stale), number(messages.HeldBack), number(messages.Overflow), number(messages.Undeliverable)))
	if messages.Tasks > 0 {
		perTask := []string{grouped(messages.AboutTasks, "message") + " about " + grouped(messages.Tasks, "task")}
		for _, task := range messages.BusiestTasks {
			perTask = append(perTask, fmt.Sprintf("#%d (%s)", task.Task, number(task.Messages)))
		}
		t.list("Per task", perTask)
	}
	overlaps := []string{grouped(r.Overlaps.Warnings, "warning") + " about " + grouped(r.Overlaps.Pairs, "pair")}
	for _, pair := range r.Overlaps.MostWarned {
		overlaps = append(overlaps, fmt.Sprintf("#%d and #%d (%s)", pair.Tasks[0], pair.Tasks[1], number(pair.Warnings)))
	}
	t.list("Overlaps", overlaps)
	t.add("Conflicts", number(r.Conflicts))
	t.add("Lost edits", grouped(r.LostEdits.Cases, "case")+", "+grouped(r.LostEdits.Lines, "line"))
	t.list("Task events", ranked(r.TaskEvents))
	t.list("Approvals", ranked(r.Approvals))
	return t.String()
}

func quotaReadings(quotas []*report.Quota) string {
	share := func(used *float64) string {
		if used == nil {
			return unknown
		}
		return fmt.Sprintf("%.0f%%", *used*100)
	}
	var t table
	t.add("QUOTA OF", "WINDOW", "READINGS", "REFUSING", "PEAK", "LAST", "RESETS")
	for _, quota := range quotas {
		resets := unknown
		if quota.ResetsAt != 0 {
			resets = stamp(quota.ResetsAt)
		}
		t.add(string(quota.Peer), string(quota.Window), number(quota.Readings), number(quota.Hard), share(quota.Peak), share(quota.Last), resets)
	}
	return t.String()
}

// list adds labelled items, on as many rows as they need.
func (t *table) list(label string, items []string) {
	row := ""
	for _, item := range items {
		if item = Line(item); row == "" {
			row = item
		} else if len(row)+len(item) < listWidth {
			row += ", " + item
		} else {
			t.rows.WriteString(label + "\t" + row + ",\n")
			label, row = "", item
		}
	}
	t.rows.WriteString(label + "\t" + cmp.Or(row, "none") + "\n")
}

func ranked(counts report.Counts) (items []string) {
	for _, name := range byCount(counts) {
		items = append(items, number(counts[name])+" "+name)
	}
	return items
}

func byCount(counts report.Counts) []string {
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
}

func sumOf(c report.Counter) string {
	if c.Sum == nil {
		return unknown
	}
	return humanize.Comma(*c.Sum)
}

func coverage(c report.Counter, calls int) string {
	return number(c.Calls) + " of " + grouped(calls, "call")
}

func number(n int) string { return humanize.Comma(int64(n)) }

// grouped is count for a number that may be long.
func grouped(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return number(n) + " " + noun
}

func localTime(iso string) string {
	at, err := time.Parse(time.RFC3339, iso)
	if err != nil {
		return brief(Line(iso))
	}
	return stamp(envelope.At(at))
}
