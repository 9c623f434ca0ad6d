package dashboard

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"ahub/cmd/ahub/internal/pace"
	"ahub/protocol/control"
)

// press renders editions while a page is open, each once for all pages.
type press struct {
	hub    Hub
	latest atomic.Pointer[edition]

	door    sync.Mutex // guards the rest
	readers int
	running sync.WaitGroup
	stop    context.CancelFunc
}

// edition is the HTML of every section at one moment.
type edition struct {
	sections   []string
	superseded chan struct{}
}

// ServeHTTP sends a page each section that differs from what it has. A slow page skips editions.
func (p *press) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return // Accept has answered
	}
	defer func() { _ = socket.CloseNow() }()
	ctx := socket.CloseRead(r.Context())
	p.join()
	defer p.leave()
	for shown := map[int]string{}; ; {
		latest := p.latest.Load()
		if sendChanges(ctx, socket, latest, shown) != nil {
			return
		}
		select {
		case <-latest.superseded:
		case <-ctx.Done():
			return
		}
	}
}

func sendChanges(ctx context.Context, socket *websocket.Conn, latest *edition, shown map[int]string) error {
	for i, html := range latest.sections {
		if html == shown[i] {
			continue
		}
		if err := socket.Write(ctx, websocket.MessageText, []byte(html)); err != nil {
			return err
		}
		shown[i] = html
	}
	return nil
}

func (p *press) join() {
	p.door.Lock()
	defer p.door.Unlock()
	if p.readers++; p.readers == 1 {
		ctx, stop := context.WithCancel(context.Background())
		p.latest.Store(&edition{superseded: make(chan struct{})})
		p.stop = stop
		p.running.Go(func() { p.run(ctx) })
	}
}

// leave waits for the press to stop, since the hub closes its store once its handlers have returned.
func (p *press) leave() {
	p.door.Lock()
	defer p.door.Unlock()
	if p.readers--; p.readers == 0 {
		p.stop()
		p.running.Wait()
		p.latest.Store(nil)
	}
}

func (p *press) run(ctx context.Context) {
	usage := newLedger(p.hub.EventFile())
	defer usage.cursor.Close()
	for ctx.Err() == nil {
		changed, began := p.hub.Changed(), time.Now()
		overview, err := give(context.WithoutCancel(ctx), action{hub: p.hub}, control.GetOverview{})
		var sections []string
		if err == nil {
			sections, err = render(page{Overview: overview, UsageError: usage.catchUp(overview.At), spent: usage.sums})
		}
		if err == nil { // otherwise the pages hear nothing, and so say that they are stale
			close(p.latest.Swap(&edition{sections: sections, superseded: make(chan struct{})}).superseded)
		}
		pace.Rest(ctx, time.Since(began))
		pace.AwaitChange(ctx, changed)
	}
}
