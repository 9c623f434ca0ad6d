package doctor

import (
	"os"
	"strings"
	"testing"
)

func TestTestedReleasesAreThoseThatTheTestsInstall(t *testing.T) {
	script, err := os.ReadFile("../../../../scenarios/clients/install.sh")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range clients {
		if !strings.Contains(string(script), " "+c.npmPackage+" "+c.tested+"\n") {
			t.Errorf("install.sh does not pin %s at %s", c.npmPackage, c.tested)
		}
	}
}
