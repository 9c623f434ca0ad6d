package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"ahub/protocol/codec"
	"ahub/protocol/observation/tree"
	"ahub/protocol/observation/tree/treetest"
)

// benchContract checks the largest legal tree with ahub, and reads it with jq.
func benchContract(ctx context.Context) {
	const what, rounds = "ahub contract check tree", 21
	if _, err := exec.LookPath("jq"); err != nil {
		report(what, "not measured: install jq", "2x", false)
		return
	}
	h := &hub{root: must(os.MkdirTemp("", "ahub-bench"))}
	defer os.RemoveAll(h.root)
	path, snapshot := filepath.Join(h.root, "tree.json"), must(treetest.Largest())
	data := must(tree.Write(snapshot))
	check(os.WriteFile(path, data, 0o600))

	var checked, jq reading
	for range rounds {
		checked.run(h.command(ctx, "ahub", "contract", "check", "tree", path))
		jq.run(exec.CommandContext(ctx, "jq", "-c", ".", path))
	}
	ratio := checked.seconds() / jq.seconds()
	report("largest tree", fmt.Sprintf("%d agents, %d bytes", tree.MaxAgents, len(data)), "", true)
	report(what+", processor time", fmt.Sprintf("%.0f ms, jq -c . %.0f ms: %.2fx", checked.seconds()*1000, jq.seconds()*1000, ratio), "2x", ratio <= 2)
	report(what+", wall time", fmt.Sprintf("%.0f ms, jq -c . %.0f ms", ms(percentile(checked.wall, 0.5)), ms(percentile(jq.wall, 0.5))), "", true)

	// A reader that skipped rules would be fast too, so the last agent is given a time in the future.
	last := snapshot.Issues[len(snapshot.Issues)-1].Dispatches[0].Agents
	last[len(last)-1].Observation.ObservedAt = snapshot.ValidUntil
	check(os.WriteFile(path, must(codec.Marshal(snapshot)), 0o600))
	spoilt := h.command(ctx, "ahub", "contract", "check", "tree", path)
	if spoilt.Stderr = nil; spoilt.Run() == nil {
		check(errors.New("a spoilt tree passed the check"))
	}
}
