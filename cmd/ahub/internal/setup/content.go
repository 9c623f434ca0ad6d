package setup

import (
	"fmt"
	"slices"
	"strings"

	"ahub/cmd/ahub/internal/locate"
	"ahub/cmd/ahub/internal/project"
	"ahub/protocol/tool"
)

const (
	beginMarker = "AGENT_HUB:BEGIN"
	endMarker   = "AGENT_HUB:END"
	byteOrder   = "\ufeff"

	stateRule = locate.StateDir + "/"
	localRule = locate.ConfigDir + "/" + project.LocalConfig

	block = "<!-- " + beginMarker + " -->\n" +
		"## agent-hub\n\n" +
		"This section applies when you have the hub_* tools. `ahub init` rewrites it.\n\n" +
		tool.Instructions + "\n" +
		"<!-- " + endMarker + " -->\n"
)

func withBlock(content string) (string, error) {
	before, after, found, err := cutBlock(content)
	if !found && strings.TrimPrefix(content, byteOrder) != "" {
		content = terminated(content)
		before = content + inStyleOf(content, "\n")
	}
	return before + inStyleOf(content, block) + after, err
}

func withoutBlock(content string) (string, error) {
	before, after, _, err := cutBlock(content)
	return before + after, err
}

// cutBlock returns what is around the managed block. Markers count only on lines of their own,
// so prose can mention them.
func cutBlock(content string) (before, after string, found bool, err error) {
	var begins, ends []int
	offset := len(content) - len(strings.TrimPrefix(content, byteOrder))
	for line := range strings.Lines(content[offset:]) {
		if isMarker(line, beginMarker) {
			begins = append(begins, offset)
		}
		offset += len(line)
		if isMarker(line, endMarker) {
			ends = append(ends, offset)
		}
	}
	switch {
	case len(begins) == 0 && len(ends) == 0:
		return content, "", false, nil
	case len(begins) == 1 && len(ends) == 1 && begins[0] < ends[0]:
		return content[:begins[0]], content[ends[0]:], true, nil
	default:
		return "", "", false, fmt.Errorf("it needs one %s comment followed by one %s, and has %d and %d; repair or remove them",
			beginMarker, endMarker, len(begins), len(ends))
	}
}

func isMarker(line, marker string) bool {
	comment, opened := strings.CutPrefix(strings.TrimSpace(line), "<!--")
	comment, rest, closed := strings.Cut(comment, "-->")
	return opened && closed && rest == "" && strings.HasPrefix(strings.TrimSpace(comment), marker)
}

func withIgnoreRules(content string) (string, error) {
	present := strings.Split(strings.TrimPrefix(content, byteOrder), "\n")
	for _, rule := range []string{stateRule, localRule} {
		same := func(line string) bool { return strings.Trim(line, "/ \r") == strings.Trim(rule, "/") }
		if !slices.ContainsFunc(present, same) {
			content = terminated(content) + inStyleOf(content, rule+"\n")
		}
	}
	return content, nil
}

func terminated(content string) string {
	if content == "" || strings.HasSuffix(content, "\n") {
		return content
	}
	return content + inStyleOf(content, "\n")
}

// inStyleOf gives text the line ends of content.
func inStyleOf(content, text string) string {
	if strings.Contains(content, "\r\n") {
		return strings.ReplaceAll(text, "\n", "\r\n")
	}
	return text
}
