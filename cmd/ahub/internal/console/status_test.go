package console_test

import (
	"testing"

	"ahub/cmd/ahub/internal/console"
	"ahub/protocol/control"
	"ahub/protocol/record"
)

func TestStatusOfAHubInTrouble(t *testing.T) {
	const now = 7_200_000
	got := console.Status(control.Status{
		PID: 7, Version: "v1", Coordination: "advisory", Root: "/p", StorageError: "no space left on device", Crashed: true,
		NeedsReview: []control.Row{{ID: "d1", Peer: "codex", Revision: 12, Reason: "the turn failed:\n429"}},
		Peers: []control.PeerStatus{
			{ID: "claude", Kind: record.KindClaude, State: record.Busy, Waiting: "Bash \x1b[2J", LiveAccepted: 1, Unconfirmed: 2},
			{ID: "codex", Kind: record.KindCodex, State: record.Offline, Paused: true, Failing: true, NeedsReview: 1, Queued: 3, OldestQueuedAt: now - 61_000},
			{ID: "codex-2", Kind: record.KindCodex, State: record.Busy, Quiet: true, Limit: &record.Limit{Reason: "too fast", Until: now + 9000}},
		},
		Tasks: map[record.TaskState]int{record.Approved: 2, record.Proposed: 1},
	}, now)
	want := `Needs attention
  ! the store cannot be written, so sends fail: no space left on device
  ! the previous run crashed; queued messages were kept (see ` + "`ahub logs`" + `)
  ! a delivery to codex needs review: the turn failed: 429
      ahub queue show d1
      ahub queue resolve d1 --revision 12 --action retry --reason 'not handled'
      (or --action completed if it was handled, --action discard to drop it)
  ! claude waits for you at a prompt in its terminal: Bash \x1b[2J
  ! codex is failing: it rejects its deliveries (see ` + "`ahub queue list --peer codex`" + `)
  ! codex-2 has shown no sign of life in its turn; look at its terminal
  ! codex-2 hit a limit that lifts in 9s: too fast

Hub for /p: up 2h, pid 7, version v1, advisory mode

PEER     KIND    STATE    QUEUED  NOTES
claude   claude  busy     0       2 hand-overs unconfirmed, 1 received and not finished
codex    codex   offline  3       paused, oldest queued 1m ago, 1 needs review
codex-2  codex   busy     0       -

Tasks: 1 proposed, 2 approved
`
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}
