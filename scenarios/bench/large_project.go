package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

const (
	largePeers    = 64
	largeMessages = 1_000_000
	largeFiles    = 50_000
	// envCache names a directory in which the large project is kept between runs.
	envCache = "AHUB_BENCH_CACHE"
)

func crowdMember(i int) envelope.PeerID { return envelope.PeerID(fmt.Sprint("peer-", i%largePeers)) }

func (h *hub) attachCrowd(ctx context.Context) (crowd []*connection) {
	for i := range largePeers {
		crowd = append(crowd, h.attach(ctx, crowdMember(i)))
	}
	return crowd
}

// startLargeHub starts a hub on the project in cache as it was built, and builds it if need be.
func startLargeHub(ctx context.Context, cache string) *hub {
	root, pristine := filepath.Join(cache, "large"), filepath.Join(cache, "large-state")
	state := filepath.Join(root, ".agenthub/state")
	if _, err := os.Stat(pristine); err != nil {
		check(os.RemoveAll(root))
		buildLargeProject(ctx, root)
		check(os.Rename(state, pristine))
	}
	h := &hub{root: root}
	h.forget(ctx) // what the last run left
	check(os.CopyFS(state, os.DirFS(pristine)))
	syscall.Sync() // or the copy would be written out during the first probes
	h.run(ctx, "up")
	return h
}

func buildLargeProject(ctx context.Context, root string) {
	began := time.Now()
	h := startHubIn(ctx, root)
	defer h.stop(ctx)
	h.fill(ctx, largeFiles)
	crowd := h.attachCrowd(ctx)
	var working sync.WaitGroup
	for i, peer := range crowd {
		console := h.attach(ctx, "")
		working.Go(func() { work(i, peer, console) })
	}
	working.Wait()
	for i := range openTasks {
		task := decode[control.TaskResult](crowd[(i+1)%largePeers].do(proposal(finishedTasks+i, crowdMember(i))))
		if i < largePeers { // each peer is at work on one, in files of the repository
			crowd[i].do(control.Accept{Task: task.ID, Plan: record.Plan{Paths: []string{filledPath(700 * (i + 1)), filledPath(700*(i+1) + 1)}}})
		}
	}
	for _, peer := range crowd {
		peer.readMail()
	}
	report("building the large project", time.Since(began).Round(time.Second).String(), "", true)
}

// work finishes one peer's share of the tasks, and sends its share of the messages in between.
func work(member int, peer, console *connection) {
	const messagesPerTask = largeMessages / finishedTasks
	send := control.Send{To: []envelope.PeerID{crowdMember(member + 1)}, Text: strings.Repeat("word ", 20)}
	args := must(codec.Marshal(send))
	for part := member; part < finishedTasks; part += largePeers {
		task := decode[control.TaskResult](peer.do(proposal(part, crowdMember(member)))).ID
		for range messagesPerTask {
			peer.send(send.Op(), args)
		}
		peer.do(control.Finish{Task: task, Summary: fmt.Sprintf("Validated the input of part%d; its tests pass.", part)})
		console.do(control.Review{Task: task, Verdict: "approved", Note: "It covers both cases."})
		peer.readMail()
	}
}
