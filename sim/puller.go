package sim

import "time"

// puller is any MCP client: it gets mail only by calling hub_inbox.
type puller struct {
	*session
	leaving bool
}

func startPuller(s *session) *puller {
	p := &puller{session: s}
	p.loop()
	return p
}

func (p *puller) loop() {
	p.after(p.think(), func() {
		switch {
		case p.leaving:
			p.confirmInbox()
			p.leave()
		case len(p.chores) > 0:
			p.work(p.loop)
		default:
			p.inbox(p.world.upTo(8*time.Second).Milliseconds(), p.loop)
		}
	})
}

func (p *puller) prompt() {}

func (p *puller) quit() { p.leaving = true }

func (p *puller) busy() bool { return false }
