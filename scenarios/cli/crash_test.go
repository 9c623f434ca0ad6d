package cli_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"

	"ahub/protocol/tool"
	"ahub/scenarios/hubtest"
)

// talker sends to the next peer in a ring, and reads its own inbox between sends.
type talker struct {
	agent    *hubtest.Agent
	name, to string
	acked    []string
	received []message
}

func (k *talker) talk(ctx context.Context, stop *atomic.Bool, acks *atomic.Int64) {
	for n := 0; !stop.Load() && ctx.Err() == nil; n++ {
		body := fmt.Sprint(k.name, "/", n)
		if _, err := k.agent.Try(ctx, tool.Send, args{"text": body, "to": k.to}); err == nil {
			k.acked = append(k.acked, body)
			acks.Add(1)
		}
		if n%4 == 0 {
			text, _ := k.agent.Try(ctx, tool.Inbox, nil) // a call that fails must have taken nothing
			k.received = append(k.received, messagesIn(text)...)
		}
	}
}

func TestAcknowledgedMessagesSurviveKillsExactlyOnce(t *testing.T) {
	const clients, kills, seed = 16, 50, 1
	p := hubtest.New(t, hubtest.NoLimits).Up()
	talkers := make([]*talker, clients)
	for i := range talkers {
		name := fmt.Sprint("peer-", i)
		talkers[i] = &talker{agent: p.Connect(name), name: name, to: fmt.Sprint("peer-", (i+1)%clients)}
	}
	var (
		stop    atomic.Bool
		acks    atomic.Int64
		talking sync.WaitGroup
	)
	for _, k := range talkers {
		talking.Go(func() { k.talk(t.Context(), &stop, &acks) })
	}
	t.Cleanup(talking.Wait)
	random := rand.New(rand.NewPCG(seed, 0))
	for range kills {
		moment := acks.Load() + random.Int64N(200)
		hubtest.Eventually(t, "more sends are acknowledged", func() bool { return acks.Load() >= moment })
		p.Crash()
		p.Up()
	}
	stop.Store(true)
	talking.Wait()

	copies := map[string][]string{} // the ids under which each body arrived
	for _, k := range talkers {
		for _, m := range append(k.received, drain(k.agent)...) {
			copies[m.body] = append(copies[m.body], m.id)
		}
	}
	hubtest.Eventually(t, "every row is settled", func() bool { return len(p.Queue("--open")) == 0 })
	p.Stop()
	events := map[string]int{}
	for _, e := range exported(t, p) {
		events[e.ID]++
	}
	for body, ids := range copies {
		if len(ids) != 1 || events[ids[0]] != 1 {
			t.Fatalf("%s arrived as %v and has %d events", body, ids, events[ids[0]])
		}
	}
	for _, k := range talkers {
		for _, body := range k.acked {
			equal(t, "copies of the acknowledged "+body, len(copies[body]), 1)
		}
	}
	equal(t, "exported messages", len(events), len(copies))
	t.Logf("%d acknowledged and %d received across %d kills", acks.Load(), len(copies), kills)
}

func TestSendIsNotCalledUnsentWhenItsFailedCommitWasStored(t *testing.T) {
	t.Parallel()
	p := hubtest.New(t, hubtest.NoLimits)
	p.Env = append(p.Env, `GO_FAILPOINTS=commit/after=10*off->1*return("lost")`)
	agent := p.Up("--failpoints").Connect("a")
	const sends = 12 // one of them meets the failure
	for n := range sends {
		p.Run("say", "@a", fmt.Sprint("number ", n))
	}
	contains(t, p.Run("logs"), "injected fault at commit/after")
	equal(t, "the messages that arrived", len(drain(agent)), sends)
}
