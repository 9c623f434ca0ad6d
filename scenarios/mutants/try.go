package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"ahub/actors/engine"
)

// hangFactor times its limit is the wall time after which a search is killed, since a bug can make one run endless.
const hangFactor = 10

// try builds this program with a mutant in it, and has that build search.
func try(ctx context.Context, m mutant, limit time.Duration) (found finding, err error) {
	runs, err := runsOf(m.scenario)
	if err != nil {
		return found, err
	}
	dir, err := os.MkdirTemp("", "ahub-mutant-")
	if err != nil {
		return found, err
	}
	defer os.RemoveAll(dir)
	binary, err := build(ctx, m, dir)
	if err != nil {
		return found, err
	}
	ctx, cancel := context.WithTimeout(ctx, hangFactor*limit)
	defer cancel()
	searcher := exec.CommandContext(ctx, binary, "-search", string(m.breaks), "-scenario", m.scenario, "-limit", limit.String())
	searcher.Env = append(os.Environ(), "GOMAXPROCS=1", "GOGC=400") // the heap is small, so collecting it less often is cheap
	printed, err := output(searcher)
	if err != nil {
		return found, fmt.Errorf("its search did not finish: %w", err)
	}
	if err := json.Unmarshal(printed, &found); err != nil || !found.Caught {
		return found, err
	}
	if v := runs.of(found.Seeds).Run(engine.NewSystem()).Violation; v != nil {
		return found, fmt.Errorf("seed %d fails without the mutant too: %w", found.Seeds, v)
	}
	return found, nil
}

func build(ctx context.Context, m mutant, dir string) (binary string, err error) {
	source, err := m.source(".")
	if err != nil {
		return "", err
	}
	mutated, overlay, binary := filepath.Join(dir, "mutated.go"), filepath.Join(dir, "overlay.json"), filepath.Join(dir, "mutant")
	replacements, err := json.Marshal(struct{ Replace map[string]string }{map[string]string{m.path("."): mutated}})
	if err = errors.Join(err, os.WriteFile(mutated, source, 0o600), os.WriteFile(overlay, replacements, 0o600)); err != nil {
		return "", err
	}
	// Leaving out the debug information shortens the link.
	compile := exec.CommandContext(ctx, "go", "build", "-overlay", overlay, "-buildvcs=false", "-ldflags=-s -w", "-o", binary, "./scenarios/mutants")
	if _, err := output(compile); err != nil {
		return "", fmt.Errorf("it does not build: %w", err)
	}
	return binary, nil
}

func output(command *exec.Cmd) ([]byte, error) {
	var complaints bytes.Buffer
	command.Stderr = &complaints
	printed, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%w\n%s", err, bytes.TrimSpace(complaints.Bytes()))
	}
	return printed, nil
}
