package cockpit_test

import (
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ahub/protocol/cockpit"
	"ahub/protocol/tool"
	"ahub/scenarios/hubtest"
)

// signIn trades the ticket of a link, and returns the Cookie header.
func (h *hub) signIn(link string) string {
	h.t.Helper()
	_, ticket, _ := strings.Cut(strings.TrimSpace(link), "#")
	offer := `{"ticket":"` + ticket + `"}`
	contains(h.t, h.post("/session", offer), "status 403")
	granted := h.post("/session", offer, "Origin: "+h.Origin)
	contains(h.t, granted, "status 204", "HttpOnly", "SameSite=Strict")
	contains(h.t, h.post("/session", offer, "Origin: "+h.Origin), "status 401")
	return regexp.MustCompile(`Cookie: [^;]+`).FindString(granted)
}

func TestWhoGetsIn(t *testing.T) {
	h := startHub(t)
	cookie, own := h.signIn(h.Run("ui", "--no-open")), "Origin: "+h.Origin
	h.Stop()
	h.Up()
	upgrade := []string{"Connection: Upgrade", "Upgrade: websocket", "Sec-WebSocket-Version: 13", "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA=="}
	for _, c := range []struct {
		headers           []string
		post, stream, get string
	}{
		{nil, "401", "401", "401"},
		{[]string{own}, "401", "401", "401"},
		{[]string{h.bearer() + "X"}, "401", "401", "401"},
		{[]string{cookie + "X", own}, "401", "401", "401"},
		{[]string{h.bearer()}, "200", "101", "200"},
		{[]string{h.bearer(), own}, "200", "101", "200"},
		{[]string{cookie, own}, "200", "101", "200"},
		{[]string{cookie}, "403", "403", "200"},
		{[]string{cookie, "Origin: http://127.0.0.1:1"}, "403", "403", "403"},
		{[]string{cookie, "Origin: null"}, "403", "403", "403"},
		{[]string{h.bearer(), "Origin: https://elsewhere.example"}, "403", "403", "403"},
		{[]string{h.bearer(), "Host: " + strings.Replace(h.Origin, "http://127.0.0.1", "elsewhere.example", 1)}, "403", "403", "403"},
	} {
		t.Log(c.headers)
		contains(t, h.post(cockpit.SnapshotPath, "{}", c.headers...), "status "+c.post, "default-src 'self'", "nosniff", "no-store")
		contains(t, h.get(cockpit.MuxPath, slices.Concat(upgrade, c.headers, []string{"Sec-WebSocket-Protocol: dsh.v1"})...), "status "+c.stream)
		contains(t, h.get("/metrics", c.headers...), "status "+c.get)
	}
	contains(t, h.get(cockpit.MuxPath, append(upgrade, h.bearer(), "Sec-WebSocket-Protocol: dsh.v2")...), "status 409", "protocol-mismatch")
	contains(t, h.get("/"), "status 401", "<code>ahub ui</code>")
	contains(t, h.get("/login", "Host: elsewhere.example"), "status 403")
	for _, path := range []string{cockpit.DispatchPath, cockpit.ApprovePath, "/ui/anything", "/api/snapshot?token=" + h.Token} {
		contains(t, h.post(path, "{}"), "status 401")
	}

	_, session, _ := strings.Cut(cookie, "=")
	h.Stop()
	h.check(filepath.WalkDir(h.Dir, func(path string, _ fs.DirEntry, err error) error {
		if content, _ := os.ReadFile(path); strings.Contains(string(content), h.Token) || strings.Contains(string(content), session) {
			t.Errorf("%s has a secret", path)
		}
		return err
	}))
}

func TestAnAgentGetsNoWayIn(t *testing.T) {
	h := startHub(t)
	h.Connect("ann")
	h.Env = append(h.Env, "AGENTHUB_PEER_ID=ann")
	defer func() { h.Env = h.Env[:len(h.Env)-1] }()
	for _, flag := range []string{"--token", "--no-open", "--revoke"} {
		contains(t, h.Refused("ui", flag), "for the person")
	}
}

func TestTheBrowserIsGivenAFileAndNotTheTicket(t *testing.T) {
	h, bin := startHub(t), t.TempDir()
	for _, opener := range []string{"xdg-open", "open"} {
		h.check(os.WriteFile(filepath.Join(bin, opener), []byte("#!/bin/sh\nprintf %s \"$*\" > "+bin+"/args\n"), 0o700))
	}
	h.Env = append(h.Env, "PATH="+bin+":"+os.Getenv("PATH"))
	link := strings.TrimSpace(h.Run("ui"))
	var args []byte
	hubtest.Eventually(t, "the opener has run", func() bool {
		args, _ = os.ReadFile(filepath.Join(bin, "args"))
		return len(args) > 0
	})
	page, err := os.ReadFile(string(args))
	h.check(err)
	contains(t, string(page), link)
	h.signIn(link)
	if _, err := os.Stat(string(args)); err == nil {
		t.Fatal("the page outlasts its ticket")
	}
}

func TestBadCommandsAreRefused(t *testing.T) {
	h := startHub(t)
	h.Run("task", "propose", "Tidy up")
	dispatch := func(prompt string) string {
		return `{"item":1,"lane":"test","idempotencyKey":"k","timeout":5,"prompt":"` + prompt + `"}`
	}
	for _, c := range []struct{ path, body, status, text string }{
		{"snapshot", "[", "400", "malformed"},
		{"snapshot", `{"reason":"` + strings.Repeat("x", 32<<10) + `"}`, "413", "32 KiB"},
		{"dispatch", dispatch(strings.Repeat("x", 64<<10)), "413", "64 KiB"},
		{"dispatch", dispatch(strings.Repeat("x", 8001)), "400", "8000 characters"},
		{"dispatch", dispatch(strings.Repeat(`\u00e9`, 8000)), "200", "no-peer"},
		{"dispatch", `{"item":1,"lane":"test"}`, "400", "idempotencyKey"},
		{"dispatch", `{"item":1,"lane":"juggling","idempotencyKey":"k"}`, "200", "lane-unknown"},
		{"dispatch", `{"item":2,"lane":"test","idempotencyKey":"k"}`, "404", "not-found"},
		{"approve", `{"id":"0","verdict":"sure","idempotencyKey":"k"}`, "400", "verdict"},
		{"approve", `{"id":"0","verdict":"deny","idempotencyKey":"k"}`, "404", "not-found"},
		{"launch", "{}", "404", "not-found"},
	} {
		contains(t, h.post("/api/"+c.path, c.body, h.bearer()), "status "+c.status, c.text)
	}
	unannounced := io.MultiReader(strings.NewReader(strings.Repeat(" ", 33<<10)))
	contains(t, h.request(http.MethodPost, cockpit.SnapshotPath, unannounced, h.bearer()), "status 413")
}

func TestNoCanaryIsInAFrameOrAnAnswer(t *testing.T) {
	// The canary matches no pattern, so only its place keeps it in.
	const canary, residentNumber = "zq7canary", "900101-1234567"
	h := startHub(t)
	ann, s := h.Connect("ann"), h.dial()
	ann.Call(tool.TaskPropose, hubtest.Args{"title": "Fix " + canary, "detail": residentNumber, "refs": hubtest.Args{"branch": canary}})
	ann.Call(tool.TaskPropose, hubtest.Args{"title": "Tidy up", "detail": canary})
	seen := h.post(cockpit.DispatchPath, `{"item":2,"lane":"test","idempotencyKey":"a","prompt":"`+canary+`"}`, h.bearer())
	seen += h.post(cockpit.DispatchPath, `{"item":2,"lane":"test","idempotencyKey":"b","prompt":"`+residentNumber+`"}`, h.bearer())
	seen += h.post(cockpit.DispatchPath, `{"item":"`+canary+`"}`, h.bearer())
	h.askApproval("echo " + canary)
	seen += s.readUntil("asks to use bash")
	s.resync(s.generation)
	seen += s.readUntil(`"snapshot"`) + h.post(cockpit.SnapshotPath, "{}", h.bearer()) + h.get("/metrics", h.bearer())
	contains(t, seen, `"accepted":true`, `"reason":"pii"`, `"title":"[pii]"`, `"title":"Tidy up"`)
	if strings.Contains(seen, canary) || strings.Contains(seen, residentNumber) {
		t.Fatal(seen)
	}
}

func TestANewPatternTakesATitleOffTheBoard(t *testing.T) {
	h := startHub(t)
	h.Run("task", "propose", "Call customer K1234")
	client, _ := h.follow()
	contains(t, h.awaitTasks(client, 1).Tasks[0].Title, "K1234")
	h.Write(".agenthub/routing.toml", "[signals]\npii_patterns = ['K\\d{4}']\n")
	h.awaitBoard(client, "no such title", func(board *cockpit.Snapshot) bool { return !strings.Contains(board.Tasks[0].Title, "K1234") })
}
