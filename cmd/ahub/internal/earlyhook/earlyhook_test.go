package earlyhook

import (
	"go/build"
	"slices"
	"testing"

	"ahub/protocol/control"
)

// One more import would let dozens of initialisers run before every hook.
func TestImportsStayMinimal(t *testing.T) {
	for dir, allowed := range map[string][]string{
		".":         {"ahub/cmd/ahub/internal/locate", "os", "syscall"},
		"../locate": {"os", "syscall"},
	} {
		pkg, err := build.ImportDir(dir, 0)
		if err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(pkg.Imports, allowed) {
			t.Errorf("%s imports %v, want only %v", pkg.Name, pkg.Imports, allowed)
		}
	}
}

func TestVersionIsTheControlProtocols(t *testing.T) {
	if Version != control.Version {
		t.Errorf("Version is %d and control.Version is %d", Version, control.Version)
	}
}
