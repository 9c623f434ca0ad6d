// Package player is the replayed model: it answers a real client with a feature's gold patch, as reads and edits.
package player

import (
	"context"
	"fmt"
	"iter"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"ahub/protocol/envelope"
	"ahub/protocol/record"
	"ahub/protocol/tool"
	"ahub/scenarios/cooperbench/gold"
	"ahub/scenarios/cooperbench/manifest"
	"ahub/scenarios/mockmodel"
)

const (
	minThought, maxThought = 50 * time.Millisecond, 400 * time.Millisecond
	// pastRetryWindow makes a second hub_task_done an answer to the integration request.
	pastRetryWindow = 2100 * time.Millisecond
	maxTries        = 5
)

// Part is what one agent is to play.
type Part struct {
	Agent    envelope.PeerID
	Dir      string
	Probe    string                // the command to run when it is first addressed with ProbeCue
	Features map[int][]gold.Change // by number
	// Partner is told its plan by message, if that is how the arm settles overlaps.
	Partner envelope.PeerID
	Random  *rand.Rand
	// Writing is shared with the other agent. Two clients that rewrite a file in the same instant lose one edit, and a script cannot mend that.
	Writing *sync.Mutex
}

// ProbeCue starts the message that asks for the probe.
const ProbeCue = "A check before the work"

var offered = regexp.MustCompile(`Task #(\d+) \(\w+\) is offered to you: Feature (\d+)`)

type player struct {
	Part
	tools   tools
	request mockmodel.Request // the one that is being answered
	heard   string            // all news so far
	yield   func(mockmodel.Step) bool
	stopped bool
}

// Start serves a part until ctx ends.
func Start(ctx context.Context, part Part) *mockmodel.Model {
	p := &player{Part: part, tools: claudeTools{}}
	next, _ := iter.Pull(func(yield func(mockmodel.Step) bool) {
		p.yield = yield
		p.play(ctx)
	})
	var last mockmodel.Step
	model, answered := mockmodel.Start(), -1
	model.Improvise(func(request mockmodel.Request) mockmodel.Step {
		if p.request, p.heard = request, p.heard+request.News(); part.Agent == manifest.Codex {
			p.tools = codexTools{codeMode: request.CodeMode}
		}
		if request.Answers() != answered { // or the client has dropped the last answer, and asks again
			answered = request.Answers()
			last, _ = next()
		}
		return last
	})
	context.AfterFunc(ctx, model.Close)
	return model
}

// do gives a step after a seeded pause, and returns what the client made of it.
func (p *player) do(step mockmodel.Step) string {
	step.Delay += p.thought()
	return p.give(step)
}

func (p *player) thought() time.Duration {
	return minThought + time.Duration(p.Random.Int64N(int64(maxThought-minThought)))
}

func (p *player) give(step mockmodel.Step) string {
	p.stopped = p.stopped || !p.yield(step)
	return p.request.News()
}

func (p *player) play(ctx context.Context) {
	taken := map[string]bool{}
	for probed := false; !p.stopped; {
		answer := "[FYI] Nothing to add."
		if !probed && strings.Contains(p.heard, ProbeCue) {
			probed, answer = true, "[FYI] Checked."
			p.do(p.tools.shell(p.Probe))
		}
		for offer := p.offer(taken); offer != nil; offer = p.offer(taken) {
			task, _ := strconv.Atoi(offer[1]) // both matched as digits
			feature, _ := strconv.Atoi(offer[2])
			answer = "[FYI] Done."
			if err := p.work(ctx, envelope.TaskID(task), p.Features[feature]); err != nil {
				answer = "[FYI] Gave up: " + err.Error()
			}
		}
		p.do(mockmodel.Say(answer))
	}
}

func (p *player) offer(taken map[string]bool) []string {
	for _, offer := range offered.FindAllStringSubmatch(p.heard, -1) {
		if !taken[offer[1]] {
			taken[offer[1]] = true
			return offer
		}
	}
	return nil
}

func (p *player) work(ctx context.Context, task envelope.TaskID, changes []gold.Change) error {
	var paths []string
	for _, change := range changes {
		paths = append(paths, change.Path)
	}
	p.do(p.tools.hub(tool.TaskAccept, hubArgs{ID: task, Plan: record.Plan{Paths: paths}}))
	if p.Partner != "" {
		p.do(p.tools.hub(tool.Send, hubArgs{To: p.Partner, Text: "I am changing " + strings.Join(paths, ", ") + "."}))
	}
	for _, change := range changes {
		for step := range change.Steps() {
			if err := p.edit(ctx, change, step); err != nil {
				return err
			}
		}
	}
	done := p.tools.hub(tool.TaskDone, hubArgs{ID: task, Summary: "Implemented as described."})
	for ; strings.Contains(p.do(done), string(record.TaskIntegrationRequested)) && !p.stopped; done.Delay = pastRetryWindow {
		p.do(p.tools.shell("git diff --stat"))
	}
	return nil
}

// edit reads the file again and retries when the client refuses, as Claude Code may after the other agent's edit.
func (p *player) edit(ctx context.Context, change gold.Change, step int) error {
	path := filepath.Join(p.Dir, change.Path)
	for try := range maxTries {
		if _, err := os.Stat(path); err == nil && (step == 0 || try > 0) {
			p.do(p.tools.read(path))
		}
		time.Sleep(p.thought())
		if made, err := p.write(ctx, path, change, step); made || err != nil {
			return err
		}
	}
	return fmt.Errorf("%d tries to edit %s failed", maxTries, change.Path)
}

func (p *player) write(ctx context.Context, path string, change gold.Change, step int) (made bool, err error) {
	p.Writing.Lock()
	defer p.Writing.Unlock()
	current, _ := os.ReadFile(path) // a missing file is empty
	next, err := change.Apply(ctx, step, string(current))
	var call mockmodel.Step
	switch {
	case err != nil:
		return false, err
	case change.Deleted:
		call = p.tools.remove(path)
	case len(current) == 0:
		call = p.tools.create(path, next)
	case next == string(current):
		return true, nil
	default:
		call = p.tools.replace(path, gold.Between(string(current), next))
	}
	return !p.tools.failed(p.give(call)), nil
}
