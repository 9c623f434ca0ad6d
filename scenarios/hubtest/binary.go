// Package hubtest drives the built ahub binary as a person and their agents would: in a
// temporary git project, with a clean environment, leaving no process behind.
package hubtest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

var binary string

// Main builds the binary, runs the tests and then cleanups, and exits. Call it from TestMain.
func Main(m *testing.M, cleanups ...func()) {
	dir, err := os.MkdirTemp("", "ahub-bin-")
	if err == nil {
		binary = filepath.Join(dir, "ahub")
		err = build()
	}
	status := 1
	if err == nil {
		status = m.Run()
	} else {
		fmt.Fprintln(os.Stderr, err)
	}
	for _, cleanup := range cleanups {
		cleanup()
	}
	_ = os.RemoveAll(dir)
	os.Exit(status)
}

func build() error {
	cmd := exec.CommandContext(context.Background(), "go", "build", "-o", binary, "ahub/cmd/ahub")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("build ahub: %w\n%s", err, output)
	}
	return nil
}

// Binary returns the path of the binary that Main built.
func Binary() string {
	if binary == "" {
		panic("hubtest: call hubtest.Main from TestMain")
	}
	return binary
}
