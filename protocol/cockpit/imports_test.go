package cockpit_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestTheClientHalfImportsNeitherTheServerNorAnActor(t *testing.T) {
	listing, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	ours := slices.DeleteFunc(strings.Fields(string(listing)), func(path string) bool { return !strings.HasPrefix(path, "ahub/") })
	if want := []string{"ahub/protocol/codec", "ahub/protocol/cockpit"}; !slices.Equal(ours, want) {
		t.Fatalf("it is made of %v, and should be of %v alone", ours, want)
	}
}
