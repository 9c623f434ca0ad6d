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

	"ahub/scenarios/hubtest/leak"
)

var binary string

// Main builds the binary, runs the tests and then cleanups, and exits, with a failure if a process
// is left. Call it from TestMain.
func Main(m *testing.M, cleanups ...func()) {
	leak.Guard()
	dir, err := os.MkdirTemp("", "ahub-bin-")
	if err == nil {
		binary = filepath.Join(dir, "ahub")
		err = Compile("ahub", binary)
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

// Compile builds one of the programs under cmd.
func Compile(program, path string) error {
	cmd := exec.CommandContext(context.Background(), "go", "build", "-o", path, "ahub/cmd/"+program)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("build %s: %w\n%s", program, err, output)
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
