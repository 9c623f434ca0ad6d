package codex

import "fmt"

const (
	workspaceWrite = "workspace-write"
	readOnlyAdvice = "Codex does not trust this project, so it asks before each edit; trust it once in `ahub codex`, or add `-- -s workspace-write`"
)

// openThread does what the terminal UI would: it starts or resumes the thread that line asks for,
// and sends the first prompt. It returns what the person who started it should know.
func (a *adapter) openThread(line commandLine, dir string, unattended bool) (warnings []string, err error) {
	settings, err := a.await(readConfig{Cwd: dir})
	if err != nil {
		return nil, err
	}
	// With no sandbox chosen, Codex lets trust decide, and asks before every edit where it has none.
	byTrust := line.overrides.Sandbox == "" && settings.Config.Sandbox == "" && settings.Config.Permissions == ""
	if byTrust && unattended {
		line.overrides.Sandbox = workspaceWrite
	}
	open, err := a.opener(line, dir)
	if err != nil {
		return nil, err
	}
	opened, err := a.await(open)
	if err != nil {
		return nil, err
	}
	a.enter(opened.Thread.ID)
	a.joined(opened)
	if byTrust && opened.Sandbox.Type == "readOnly" {
		warnings = append(warnings, readOnlyAdvice)
	}
	if line.prompt == "" {
		return warnings, nil
	}
	started, err := a.await(startTurn{ThreadID: opened.Thread.ID, Input: textInput(line.prompt)})
	// The hub must hear of this turn before the first Take, or it would think the peer idle.
	for err == nil && !a.runs(started.Turn.ID) && a.lastEnded.ID != started.Turn.ID {
		err = a.step()
	}
	return warnings, err
}

func (a *adapter) opener(line commandLine, dir string) (request, error) {
	switch line.resume {
	case "":
		return startThread{line.overrides}, nil
	case lastThread:
		listed, err := a.await(listThreads{limit: limit{1}, Cwd: dir, SortKey: "updated_at"})
		if err != nil {
			return nil, err
		}
		if len(listed.Threads) == 0 {
			return nil, fmt.Errorf("it has no session in %s to resume; leave out `resume --last`", dir)
		}
		return resume(listed.Threads[0].ID, line.overrides), nil
	default:
		return resume(line.resume, line.overrides), nil
	}
}
