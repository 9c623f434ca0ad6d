//go:build clients

package cockpit_test

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"

	"ahub/protocol/tool"
)

func TestAClientInJavaScript(t *testing.T) {
	h := startHub(t)
	ann := h.Connect("ann")
	installs := cmp.Or(os.Getenv("AHUB_CLIENTS"), filepath.Join(os.Getenv("HOME"), ".cache/ahub-clients"))
	script, err := filepath.Abs("testdata/client.cjs")
	h.check(err)
	node := h.Program(filepath.Join(installs, "nodejs/bin/node"), script)
	node.Env = append(node.Env, "NODE_PATH="+filepath.Join(installs, "ws/node_modules"), "ACCESS="+h.Run("ui", "--token"))
	client := h.Start(node)

	client.Await("connected")
	h.Run("task", "propose", "Tidy up")
	client.Await("dispatched")
	contains(t, ann.Call(tool.Inbox, nil), "from JavaScript")
	decision := h.askApproval("ls")
	if client.ExitStatus() != 0 {
		t.Fatal(client.Output())
	}
	contains(t, client.Output(), "the fold equals the board")
	contains(t, decision(), "allow_once")
}
