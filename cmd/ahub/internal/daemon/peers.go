package daemon

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"ahub/actors/engine"
	"ahub/actors/hub"
	"ahub/actors/msg"
	"ahub/cmd/ahub/internal/agent/launch"
	"ahub/protocol/config"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// reconnectGrace is several times what a live peer takes to find a new hub.
const reconnectGrace = time.Second

// launches is the headless peers that a hub starts by itself.
type launches struct {
	revive []launch.Record
	pi     bool
}

// planLaunches also returns what to tell the person who starts the hub.
func (d *daemon) planLaunches(settings config.Config, crashed bool, starter record.PeerKind) (plan launches, warnings []string) {
	plan.pi = settings.Pi.AutoStart && starter != record.KindPi
	if !crashed {
		launch.ForgetDead(d.project)
		return plan, nil
	}
	dead, warnings := launch.Dead(d.project)
	advice := "start it again on its session with `ahub revive`, which recovery.auto_resume_after_crash does by itself"
	if settings.Recovery.AutoResumeAfterCrash {
		plan.revive, advice = dead, "it is being started again, and `ahub tail` shows how that went"
	}
	for _, peer := range dead {
		warnings = append(warnings, fmt.Sprintf("the headless peer %s did not survive; %s", peer.Peer, advice))
	}
	return plan, warnings
}

func (d *daemon) launchPeers(ctx context.Context, plan launches) {
	var reviving sync.WaitGroup
	for _, dead := range plan.revive {
		reviving.Go(func() {
			if said, err := dead.Revive(ctx, d.project); err != nil {
				d.noticef("%s was not revived; to try again, run `ahub revive %[1]s`: %v", dead.Peer, err)
			} else {
				d.noticef("revived after the crash: %s", said)
			}
		})
	}
	reviving.Wait()
	if !plan.pi {
		return
	}
	select {
	case <-time.After(reconnectGrace):
	case <-ctx.Done():
		return
	}
	if slices.ContainsFunc(d.peers(), func(p control.PeerStatus) bool { return p.Kind == record.KindPi && p.State != record.Offline }) {
		return
	}
	if said, err := launch.Headless(ctx, d.project, string(record.KindPi)); err != nil {
		d.noticef("pi.auto_start failed; to try again, run `ahub pi --headless`: %v", err)
	} else {
		d.noticef("pi.auto_start: %s", said)
	}
}

func (d *daemon) noticef(format string, args ...any) {
	d.host.Record(nil, []engine.Note{{Tag: "LAUNCH", Entry: control.Entry{At: d.host.Now(), Notice: fmt.Sprintf(format, args...)}}})
}

func (d *daemon) peers() []control.PeerStatus {
	result, _ := hub.List(d.store, msg.Caller{}, control.GetStatus{}, d.host.Now())
	status, _ := result.(control.Status)
	return status.Peers
}

func (d *daemon) stopHeadlessPeers() {
	ctx, cancel := context.WithTimeout(context.Background(), stopLimit)
	defer cancel()
	var stopping []chan engine.Reply
	for _, peer := range d.peers() {
		if peer.Headless {
			_, reply := d.ask(msg.Caller{Role: control.RoleConsole, Peer: envelope.User}, control.StopPeer{Peer: peer.ID})
			stopping = append(stopping, reply)
		}
	}
	for _, reply := range stopping {
		select {
		case <-reply:
		case <-ctx.Done():
		}
	}
}
