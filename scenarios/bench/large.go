package main

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"ahub/protocol/control"
	"ahub/protocol/envelope"
)

const (
	sizeTarget = 1.5
	// A probe runs until it has had its time, within these numbers of rounds.
	fewestRounds, mostRounds = 3, 100
	probeTime                = 500 * time.Millisecond
	targetedProbeTime        = 2 * time.Second
)

var onlyProbes = flag.String("probes", "", "of the benchmark large, run only the rows that match this")

// side is one of the two hubs, with the clients that the probes use.
type side struct {
	*hub
	console, worker, claude *connection
	crowd                   []*connection
	agent                   *mcpClient
	hook                    hookRun
	asked                   bool           // the worker has yet to read the answer to its request for approval
	cookies                 []*http.Cookie // of the last response, for the next request
	serial                  int
	open                    []envelope.TaskID // to be cancelled after the probe
}

// probe is one row of the table. Only what prepare returns is timed.
type probe struct {
	name     string
	targeted bool
	prepare  func(*side) (timed func())
}

func benchLarge(ctx context.Context) {
	cache := os.Getenv(envCache)
	if cache == "" {
		cache = must(os.MkdirTemp("", "ahub-bench"))
		defer os.RemoveAll(cache)
	}
	large := &side{hub: startLargeHub(ctx, must(filepath.Abs(cache)))}
	defer large.stop(ctx)
	empty := &side{hub: startHub(ctx)}
	defer empty.close(ctx)
	empty.fill(ctx, 1)

	start := probe{"ahub up", true, func(s *side) func() {
		s.run(ctx, "kill")
		return func() { s.run(ctx, "up") }
	}}
	if ready := start.compare(empty, large); ready > 0 {
		report("  ready, on the large hub", fmt.Sprintf("%.0f ms", ms(ready)), readyTarget.String(), ready <= readyTarget)
	}
	probe{"ahub kill", false, func(s *side) func() {
		s.run(ctx, "up")
		return func() { s.run(ctx, "kill") }
	}}.compare(empty, large)
	probe{"ahub restart --yes", false, func(s *side) func() {
		s.run(ctx, "up")
		return func() { s.run(ctx, "restart", "--yes") }
	}}.compare(empty, large)
	probe{"ahub backup", false, func(s *side) func() {
		file := filepath.Join(s.root, ".git/backup")
		check(os.RemoveAll(file))
		return func() { s.run(ctx, "backup", file) }
	}}.compare(empty, large)

	large.connect(ctx)
	large.crowd = large.attachCrowd(ctx)
	for _, p := range slices.Concat(commandProbes(ctx), toolProbes(), hookProbes(), routeProbes(ctx)) {
		if p.chosen() {
			empty.forget(ctx) // or the earlier rows would be its history
			empty.connect(ctx)
			p.compare(empty, large)
		}
	}
}

func (s *side) connect(ctx context.Context) {
	check(os.WriteFile(filepath.Join(s.root, ".agenthub/routing.toml"), []byte("[classes.review]\npeers = [\"agent\"]\n"), 0o600))
	s.run(ctx, "up")
	s.console, s.worker, s.claude = s.attach(ctx, ""), s.attach(ctx, "worker"), s.attach(ctx, "claude")
	s.agent, s.hook = s.startMCP(ctx, "agent"), s.newHookRun(ctx)
}

func (p probe) chosen() bool { return regexp.MustCompile(*onlyProbes).MatchString(p.name) }

// compare prints the probe's row, and returns its time on the large hub.
func (p probe) compare(empty, large *side) time.Duration {
	if !p.chosen() {
		return 0
	}
	limit, target := probeTime, ""
	if p.targeted {
		limit, target = targetedProbeTime, fmt.Sprint(sizeTarget, "x")
	}
	var samples [2][]time.Duration
	for round, began := 0, time.Now(); round < fewestRounds || round < mostRounds && time.Since(began) < limit; round++ {
		for i, s := range []*side{empty, large} {
			s.serial++
			samples[i] = append(samples[i], alternate(1, p.prepare(s))...)
			s.tidy()
		}
	}
	for _, peer := range large.crowd {
		peer.readMail()
	}
	small, big := percentile(samples[0], 0.5), percentile(samples[1], 0.5)
	ratio := float64(big) / float64(small)
	report(envelope.Clip(p.name, nameColumn), fmt.Sprintf("empty %7.2f ms, large %8.2f ms: %6.2fx", ms(small), ms(big), ratio), target, ratio <= sizeTarget)
	return big
}

// tidy leaves no task open and no mail waiting, so that the empty hub stays all but empty.
func (s *side) tidy() {
	if s.console == nil {
		return
	}
	for _, id := range s.open {
		if !decode[control.Task](s.console.do(control.ShowTask{Task: id})).State.Finished() {
			s.console.do(control.Cancel{Task: id})
		}
	}
	if s.asked {
		s.worker.read()
	}
	s.open, s.asked = nil, false
	s.worker.readMail()
	s.claude.readMail()
	for s.agent.call("hub_inbox", "{}"); !isEmptyInbox(s.agent.result("content")); {
		s.agent.call("hub_inbox", "{}")
	}
}

// offer proposes a task for owner.
func (s *side) offer(owner envelope.PeerID) envelope.TaskID {
	id := decode[control.TaskResult](s.console.do(proposal(2*finishedTasks+s.serial, owner))).ID
	s.open = append(s.open, id)
	return id
}

// begun returns a task that owner is at work on.
func (s *side) begun(owner envelope.PeerID) envelope.TaskID {
	id := s.offer(owner)
	s.console.do(control.Accept{Task: id})
	return id
}

// inReview returns a task that waits for the verdict of the MCP client.
func (s *side) inReview() envelope.TaskID {
	id := s.begun("worker")
	s.worker.do(control.Finish{Task: id, Summary: "It is done."})
	return id
}

// cancelProposed sees to the task that a probe is about to propose.
func (s *side) cancelProposed() { s.open = append(s.open, s.offer("worker")+1) }

// handed returns a delivery that the worker has taken.
func (s *side) handed() string {
	s.console.do(control.Send{To: []envelope.PeerID{"worker"}, Text: "hello"})
	return s.worker.take().ID
}
