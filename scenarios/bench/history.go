package main

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"time"

	"ahub/protocol/envelope"
	"ahub/protocol/event"
	"ahub/protocol/record"
)

// writeHistory writes the events of a team at work, a second apart, and returns the time of the middle one.
func writeHistory(path string, events int) time.Time {
	file := must(os.Create(path))
	defer file.Close()
	out, random := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 1))
	at := func(n int) time.Time { return time.Date(2026, 1, 1, 0, 0, n, 0, time.UTC) }
	for written, turn := 0, 0; written < events; turn++ {
		ofTurn := turnEvents(turn, random)
		for _, e := range ofTurn[:min(len(ofTurn), events-written)] {
			must(out.Write(must(event.AppendLine(out.AvailableBuffer(), envelope.At(at(written)), e))))
			written++
		}
	}
	check(out.Flush())
	return at(events / 2)
}

// turnEvents returns what the nth turn leaves behind: mail, model calls, facts, a step of a task
// and, now and then, something rarer.
func turnEvents(n int, random *rand.Rand) []event.Event {
	peers := []envelope.PeerID{"claude", "codex", "kimi", "pi", "local"}
	peer, other := peers[n%len(peers)], peers[(n+1)%len(peers)]
	task, turn := envelope.TaskID(n/4+2), fmt.Sprintf("%s#1.%d", peer, n)
	paths, model := []string{fmt.Sprintf("internal/service/handler_%d.go", n%90)}, "model-of-"+string(peer)
	id := func() string { return fmt.Sprintf("%016x%016x", random.Uint64(), random.Uint64()) }
	events := []event.Event{event.State{Peer: peer, State: record.Busy}, event.TurnStart{Peer: peer, Turn: turn}}
	for range 1 + random.IntN(7) {
		usage := event.Usage{
			Peer: peer, Source: string(peer) + "-stream", ID: id(), MeasuredAt: 1767225600000, RequestedModel: model, ServedModel: model + "-2026",
			InputTokens: new(random.Int64N(9000)), OutputTokens: new(random.Int64N(2000)), CacheReadTokens: new(random.Int64N(90000)),
		}
		tokens, _ := usage.Tokens()
		events = append(events, usage, event.Tokens{Peer: peer, N: tokens})
	}
	for range 1 + random.IntN(3) {
		events = append(events, event.Envelope{ID: id(), From: peer, To: []envelope.PeerID{other}, Priority: "status", Hop: 1, Kind: "chat", Task: task, Bytes: random.IntN(2000)})
	}
	for _, sometimes := range []struct {
		oneIn int
		event event.Event
	}{
		{1, event.Task{ID: task, Event: record.TaskAccepted, By: peer, State: "in_progress", Owner: peer, Reviewer: other, Class: "implement"}},
		{2, event.Fact{Peer: peer, ID: id(), Files: 1, Bytes: 900, Via: "hook", Ms: 2}},
		{2, event.FactAck{Peer: peer, ID: id(), Via: "hook", Ms: 40}},
		{3, event.Approval{ID: id()[:8], Peer: peer, Event: "asked"}},
		{4, event.Quota{Peer: peer, Windows: []record.Window{{ID: record.FiveHours, Used: float64(n%100) / 100, ResetsAt: 1767243600000}, {ID: record.Week, Used: 0.4}}}},
		{5, event.HookStats{Peer: peer, HookTimes: event.HookTimes{N: 12, StartupMs: 25.5, MaxStartupMs: 3.1, HubMs: 4.2}}},
		{10, event.Overlap{Task: task, Owner: peer, Others: []event.Other{{Task: task - 1, Owner: other, Paths: paths}}}},
		{20, event.Quiet{ID: id(), From: peer, Peers: []envelope.PeerID{other}}},
		{20, event.Stale{ID: id(), From: "hub", Peer: peer, Task: task}},
		{40, event.Conflict{Peer: peer, Task: task, Other: task - 1, Owner: other, Paths: paths}},
		{100, event.LostEdit{ID: uint64(n), Task: task, Owner: peer, Writer: other, Path: paths[0], Lines: 4}},
	} {
		if random.IntN(sometimes.oneIn) == 0 {
			events = append(events, sometimes.event)
		}
	}
	return append(events, event.TurnEnd{Peer: peer, Turn: turn, Ms: random.Int64N(120_000), Files: new(2)}, event.State{Peer: peer, State: record.Idle})
}
