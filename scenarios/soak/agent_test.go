//go:build clients

package soak_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"ahub/protocol/envelope"
	"ahub/protocol/tool"
	"ahub/scenarios/hubtest"
)

// agent writes to a random other and reads its inbox, about once a second, and comes back when it is killed.
type agent struct {
	*soak
	number int
	sent   int
	server atomic.Pointer[os.Process]
}

func nameOf(number int) string { return fmt.Sprint("peer-", number) }

func (a *agent) kill() {
	if server := a.server.Load(); server != nil {
		_ = server.Kill()
	}
}

func (a *agent) run(ctx context.Context) {
	random := rand.New(rand.NewPCG(*seed, uint64(a.number+1)))
	for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		server := a.Command("mcp", "--peer", nameOf(a.number))
		session, err := mcp.NewClient(&mcp.Implementation{Name: "soak", Version: "1"}, nil).Connect(ctx, &mcp.CommandTransport{Command: server}, nil)
		if err != nil {
			continue // the hub may not have seen its last session end
		}
		a.server.Store(server.Process)
		for client := (&hubtest.Agent{Session: session}); a.step(ctx, client, random); {
			time.Sleep(time.Duration(random.Int64N(int64(time.Second))))
		}
		_ = session.Close()
	}
}

func (a *agent) step(ctx context.Context, client *hubtest.Agent, random *rand.Rand) (alive bool) {
	if a.mail.resting.Load() {
		return ctx.Err() == nil
	}
	if a.mail.flowing.Load() {
		a.sent++
		to := nameOf((a.number + 1 + random.IntN(*peers-1)) % *peers)
		token := fmt.Sprintf("token-%d-%d", a.number, a.sent)
		text, err := client.Try(ctx, tool.Send, hubtest.Args{"to": to, "text": token + strings.Repeat(" filler", random.IntN(200))})
		if err == nil && strings.HasPrefix(text, "sent to: "+to) {
			a.mail.count(a.mail.acked, token)
		}
	}
	text, err := client.Try(ctx, tool.Inbox, nil)
	a.mail.count(a.mail.reads, text)
	_, refused := err.(hubtest.Refusal) //nolint:errorlint // Try does not wrap it
	return err == nil || refused
}

// mail counts what became of each token.
type mail struct {
	flowing atomic.Bool // the agents write
	resting atomic.Bool // they do not even read

	mu                    sync.Mutex
	acked, reads, retries map[string]int
}

func newMail() *mail {
	return &mail{acked: map[string]int{}, reads: map[string]int{}, retries: map[string]int{}}
}

var tokens = regexp.MustCompile(`(?m)^token-\d+-\d+`)

func (m *mail) count(counts map[string]int, text string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, token := range tokens.FindAllString(text, -1) {
		counts[strings.Clone(token)]++
	}
}

func (m *mail) retried(messages []envelope.Envelope) {
	for _, message := range messages {
		m.count(m.retries, message.Body)
	}
}

func (m *mail) String() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return fmt.Sprintf("%d messages acknowledged, %d read, %d retried by hand", len(m.acked), len(m.reads), len(m.retries))
}

func (m *mail) problems() (problems []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for token := range m.acked {
		if m.reads[token] == 0 {
			problems = append(problems, token+" was acknowledged and never read")
		}
	}
	for token, reads := range m.reads {
		if reads > 1+m.retries[token] {
			problems = append(problems, fmt.Sprintf("%s was read %d times, and retried %d", token, reads, m.retries[token]))
		}
	}
	if len(m.acked) == 0 {
		problems = append(problems, "no message was acknowledged")
	}
	return problems[:min(len(problems), 20)]
}
