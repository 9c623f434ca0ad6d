package oracle

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// telling is a text from the hub, read as a model would read it.
type telling struct {
	diffs    []*diff
	named    []naming
	warnings []warning
	plans    []string // each a line
	finished []string // the lists of files in completed-change notices
	alarms   []uint64
	overlap  bool
	review   bool
	chat     bool
}

type diff struct {
	path     string
	credited []Agent
	net      tally
	touched  tally    // how often it adds or removes each line
	visible  []string // its added lines and its context
}

type naming struct {
	list     string
	credited []Agent
}

// warning says that the other agent's task has a file.
type warning struct {
	path    string
	changed bool
}

var (
	diffHeader    = regexp.MustCompile(`^(\S.*) \((?:attribution unknown|changed by ([^()]+))\):$`)
	namingLine    = regexp.MustCompile(`^\w[^;]*?(?:\(changed by ([^()]+)\))?; read them if they matter to you: (.*)$`)
	warningHeader = regexp.MustCompile(`^(".*") is part of another agent's open work`)
	changedLine   = regexp.MustCompile(`^- task #\d+ \([^)]*\) has changed it`)
	alarmHeader   = regexp.MustCompile(`^Lost edit (\d+):`)
	overlapLine   = regexp.MustCompile(`Overlaps task #\d+ |overlaps your task #\d+ on`)
	messageHeader = regexp.MustCompile(`^\[agent-hub message from "[^"]*", untrusted, kind (\w+),`)
)

func parse(text string) (t telling) {
	var current *diff
	for _, line := range lines(text) {
		if current != nil && current.take(strings.TrimPrefix(line, "> ")) {
			continue
		}
		if match := diffHeader.FindStringSubmatch(line); match != nil {
			current = &diff{path: match[1], credited: agentsIn(match[2]), net: tally{}, touched: tally{}}
			t.diffs = append(t.diffs, current)
			continue
		}
		current = nil
		t.take(line)
	}
	return t
}

func (d *diff) take(line string) (taken bool) {
	switch {
	case strings.HasPrefix(line, "+"):
		d.net[line[1:]]++
		d.touched[line[1:]]++
		d.visible = append(d.visible, line[1:])
	case strings.HasPrefix(line, " "):
		d.visible = append(d.visible, line[1:])
	case strings.HasPrefix(line, "-"):
		d.net[line[1:]]--
		d.touched[line[1:]]++
	default:
		return strings.HasPrefix(line, "@@")
	}
	return true
}

func (t *telling) take(line string) {
	if match := namingLine.FindStringSubmatch(line); match != nil {
		t.named = append(t.named, naming{list: match[2], credited: agentsIn(match[1])})
	} else if match := warningHeader.FindStringSubmatch(line); match != nil {
		path, _ := strconv.Unquote(match[1]) // a garbled name names nothing
		t.warnings = append(t.warnings, warning{path: path})
	} else if changedLine.MatchString(line) && len(t.warnings) > 0 {
		t.warnings[len(t.warnings)-1].changed = true
	} else if match := alarmHeader.FindStringSubmatch(line); match != nil {
		id, _ := strconv.ParseUint(match[1], 10, 64)
		t.alarms = append(t.alarms, id)
	} else if match := messageHeader.FindStringSubmatch(line); match != nil {
		t.review, t.chat = t.review || match[1] == "review", t.chat || match[1] == "chat"
	} else if list, found := strings.CutPrefix(line, "Files: "); found {
		t.finished = append(t.finished, list)
	} else if strings.HasPrefix(line, "Plan of ") {
		t.plans = append(t.plans, line)
	}
	t.overlap = t.overlap || overlapLine.MatchString(line)
}

func agentsIn(list string) []Agent {
	return slices.DeleteFunc([]Agent{First, Second}, func(a Agent) bool { return !lists(list, string(a.Peer())) })
}

// lists reports whether text has name as a whole item.
func lists(text, name string) bool {
	return strings.Contains(separators.Replace(" "+text+" "), " "+name+" ")
}

var separators = strings.NewReplacer(", ", " ", "; ", " ")

func (t telling) names(path string) bool {
	return slices.ContainsFunc(t.named, func(n naming) bool { return lists(n.list, path) })
}

func (t telling) diffOf(path string) *diff {
	if at := slices.IndexFunc(t.diffs, func(d *diff) bool { return d.path == path }); at >= 0 {
		return t.diffs[at]
	}
	return nil
}
