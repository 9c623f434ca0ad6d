package view

import (
	"strings"

	"ahub/protocol/control"
	"ahub/protocol/routing"
)

// ScreenDiff returns a diff as an agent may see it: without the lines and names that match a PII pattern.
func ScreenDiff(diff control.Diff, policy *routing.Policy) (control.Diff, error) {
	if policy.Unscreened != "" {
		return control.Diff{}, control.Refusef("no diff can be screened for PII while routing.toml is broken; ask the user to mend it")
	}
	screened := control.Diff{Cut: diff.Cut}
	for _, turn := range diff.Turns {
		turn.Files, turn.Uncertain = policy.Harmless(turn.Files), policy.Harmless(turn.Uncertain)
		turn.Unknown, turn.Patch = policy.Screen(turn.Unknown), policy.Screen(screenContent(turn.Patch, policy))
		screened.Turns = append(screened.Turns, turn)
	}
	return screened, nil
}

// screenContent screens the lines of a patch without their marks, which an anchored pattern does not expect.
func screenContent(patch string, policy *routing.Policy) string {
	lines := strings.Split(patch, "\n")
	marks := make([]string, len(lines))
	for i, line := range lines {
		if line != "" && strings.ContainsRune("+- ", rune(line[0])) {
			marks[i], lines[i] = line[:1], line[1:]
		}
	}
	screened := strings.Split(policy.Screen(strings.Join(lines, "\n")), "\n")
	if len(screened) == len(marks) { // or else all of it was withheld
		for i, mark := range marks {
			screened[i] = mark + screened[i]
		}
	}
	return strings.Join(screened, "\n")
}
