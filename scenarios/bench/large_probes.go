package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/coder/websocket"

	"ahub/protocol/cockpit"
	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// placeholders make what a probe needs, and stand for its id.
var placeholders = map[string]func(*side) string{
	"OFFERED":  func(s *side) string { return fmt.Sprint(int(s.offer("agent"))) },
	"BEGUN":    func(s *side) string { return fmt.Sprint(int(s.begun("agent"))) },
	"REVIEWED": func(s *side) string { return fmt.Sprint(int(s.inReview())) },
	"SERIAL":   func(s *side) string { return fmt.Sprint(s.serial) },
	"TITLE": func(s *side) string {
		s.cancelProposed()
		return "Validate"
	},
	"SETTLED": func(s *side) string {
		id := s.handed()
		s.worker.do(control.Receipt{Delivery: id, Outcome: control.Finished})
		return id
	},
	"UNCERTAIN": func(s *side) string {
		id := s.handed()
		s.worker.do(control.Receipt{Delivery: id, Outcome: control.Uncertain, Reason: "nobody knows"})
		return id
	},
	"REQUEST": func(s *side) string {
		ask := control.AskApproval{Key: fmt.Sprint(s.serial), Tool: "Bash", Payload: "ls"}
		s.worker.write(ask.Op(), must(codec.Marshal(ask)))
		for s.asked = true; ; {
			if open := decode[control.Approvals](s.console.do(control.ListApprovals{})).Approvals; len(open) > 0 {
				return open[0].ID
			}
		}
	},
}

var placeholder = regexp.MustCompile(`[A-Z]{5,}`)

func (s *side) expand(text string) string {
	return placeholder.ReplaceAllStringFunc(text, func(name string) string { return placeholders[name](s) })
}

func commandProbes(ctx context.Context) (probes []probe) {
	const exitIncomplete = 3 // of `ahub observe`, as these peers have no transcripts
	for _, line := range []string{
		"status", "say @worker hello", "say hello", "status --json", "status --all", "projects", "version", "init", "ui --no-open", "ui --token",
		"pause worker", "resume worker", "permit", "permit REQUEST allow",
		"budget show", "budget set worker 0.1", "budget execution status",
		"queue list", "queue list --open", "queue show SETTLED", "queue resolve UNCERTAIN --action completed --reason seen",
		"board", "board --ready", "task propose TITLE", "task show BEGUN", "task diff BEGUN", "task accept OFFERED --path a.go",
		"task decline OFFERED", "task done BEGUN finished", "task assign OFFERED worker", "task escalate OFFERED", "task cancel OFFERED",
		"review REVIEWED approved", "route explain OFFERED", "check-path " + filledPath(700), "cohorts",
		"remember note-SERIAL", "recall", "recall unheard", "ask unheard", "turns", "lost list",
		"logs", "export", "report",
		"observe governance", "observe agents --repo a/b", "observe tree --repo a/b", "observe usage",
	} {
		targeted := line == "status" || line == "say @worker hello"
		probes = append(probes, probe{"ahub " + line, targeted, func(s *side) func() {
			command := s.command(ctx, "ahub", strings.Fields(s.expand(line))...)
			var complaint strings.Builder
			command.Stderr = &complaint
			return func() {
				err := command.Run()
				if exit, failed := errors.AsType[*exec.ExitError](err); err != nil && (!failed || exit.ExitCode() != exitIncomplete) {
					check(fmt.Errorf("ahub %s: %w: %s", line, err, &complaint))
				}
			}
		}})
	}
	return append(probes,
		probe{"ahub status, after an edit of a claimed file", true, func(s *side) func() {
			check(os.WriteFile(filepath.Join(s.root, filledPath(0)), fmt.Appendln(nil, "edit", s.serial), 0o644))
			s.console.do(control.Accept{Task: s.offer("worker"), Plan: record.Plan{Paths: []string{filledPath(0)}}})
			return func() { expect(string(s.run(ctx, "status")), filledPath(0)) }
		}},
		probe{"ahub undo TURN --yes", false, func(s *side) func() {
			s.turn(ctx)
			turn := decode[control.Turns](s.console.do(control.ListTurns{Limit: 1})).Turns[0]
			return func() { s.run(ctx, "undo", turn.ID, "--yes") }
		}},
		probe{"ahub tail, to its first line", false, func(s *side) func() {
			return func() {
				following, stop := context.WithCancel(ctx)
				tail := s.command(following, "ahub", "tail")
				s.startServer(tail).result("")
				stop()
				_ = tail.Wait() // it was killed
			}
		}},
		probe{"ahub mcp, to its first answer", false, func(s *side) func() {
			return func() { check(s.startMCP(ctx, "visitor").in.Close()) }
		}},
	)
}

func isEmptyInbox(result string) bool { return strings.Contains(result, "no queued hub messages") }

func toolProbes() (probes []probe) {
	for _, call := range []struct{ tool, arguments, expected string }{
		{"hub_send", `{"to":["worker"],"text":"hello"}`, "sent to"},
		{"hub_task_propose", `{"title":"TITLE","plan":{"paths":["a.go"]}}`, "proposed"},
		{"hub_task_accept", `{"id":OFFERED,"plan":{"paths":["a.go"]}}`, "in_progress"},
		{"hub_task_decline", `{"id":OFFERED}`, "proposed"},
		{"hub_task_done", `{"id":BEGUN,"summary":"It is done."}`, "in_review"},
		{"hub_task_list", `{}`, `"text":"[`},
		{"hub_task_show", `{"id":BEGUN}`, "history"},
		{"hub_review", `{"id":REVIEWED,"verdict":"approved"}`, "approved"},
		{"hub_checkpoint", `{"summary":"Nobody asked, so it is refused."}`, "isError"},
		{"hub_remember", `{"text":"finding SERIAL"}`, "note"},
		{"hub_recall", `{"query":"unheard"}`, `"text":"[`},
	} {
		probes = append(probes, probe{call.tool, call.tool == "hub_send", func(s *side) func() {
			return s.use(call.tool, s.expand(call.arguments), call.expected)
		}})
	}
	inbox := func(s *side) func() {
		s.console.do(control.Send{To: []envelope.PeerID{"agent"}, Text: "proof"})
		return s.use("hub_inbox", "{}", "proof")
	}
	return append(probes, probe{"hub_inbox", false, inbox}, probe{"hub_delivery_done", false, func(s *side) func() {
		s.console.do(control.Send{To: []envelope.PeerID{"agent"}, Text: "proof"})
		s.agent.call("hub_inbox", "{}")
		answer := decode[struct {
			Result struct {
				Delivery codec.Raw `json:"_meta"`
			} `json:"result"`
		}]([]byte(s.agent.result("proof")))
		return s.use("hub_delivery_done", string(answer.Result.Delivery), "completed")
	}})
}

func (s *side) use(tool, arguments, expected string) func() {
	return func() {
		s.agent.call(tool, arguments)
		s.agent.result(expected)
	}
}

// hookProbes fire each event where it falls in a turn.
func hookProbes() (probes []probe) {
	for _, hook := range []struct{ before, event string }{
		{"", "SessionStart"},
		{"Stop", "UserPromptSubmit"},
		{"", "PreToolUse"},
		{"PreToolUse", "PermissionRequest"},
		{"PreToolUse", "PostToolUse"},
		{"PreToolUse", "PostToolUseFailure"},
		{"", "PostToolBatch"},
		{"UserPromptSubmit", "Stop"},
		{"UserPromptSubmit", "StopFailure"},
	} {
		probes = append(probes, probe{"ahub hook, " + hook.event, true, func(s *side) func() {
			if hook.before != "" {
				s.hook.prepare(hook.before, 0)
				s.hook.run("ahub", "hook")
			}
			s.hook.prepare(hook.event, 1000)
			return func() { s.hook.run("ahub", "hook") }
		}})
	}
	return probes
}

func routeProbes(ctx context.Context) (probes []probe) {
	for _, route := range []struct{ request, body, expected string }{
		{"GET /", "", "<title>"},
		{"GET /login", "", "<title>"},
		{"GET /login/login.js", "", "ticket"},
		{"GET /assets/page.html", "", "<title>"},
		{"GET /metrics", "", "ahub_tasks"},
		{"GET /ui/found?words=validate", "", ""},
		{"POST /ui/do", `{"op":"send","id":{"caller":"page","seq":SERIAL},"args":{"text":"@worker hello"}}`, "sent to"},
		{"POST " + cockpit.SnapshotPath, "{}", "generation"},
		{"POST " + cockpit.DispatchPath, `{"item":OFFERED,"lane":"implement","prompt":"Go on.","idempotencyKey":"key-SERIAL"}`, `"accepted":true`},
		{"POST " + cockpit.ApprovePath, `{"id":"REQUEST","verdict":"approve","idempotencyKey":"key-SERIAL"}`, `"alreadySettled":false`},
	} {
		probes = append(probes, probe{route.request, false, func(s *side) func() {
			return s.request(ctx, route.request, s.expand(route.body), route.expected)
		}})
	}
	for _, path := range []string{cockpit.MuxPath, "/ui/sections"} {
		probes = append(probes, probe{"GET " + path + ", to its first frame", false, func(s *side) func() {
			access := s.access()
			return func() {
				socket := dialStream(ctx, access, path)
				_, _, err := socket.Read(ctx)
				check(errors.Join(err, socket.CloseNow()))
			}
		}})
	}
	return append(probes,
		probe{"POST /session", false, func(s *side) func() { return s.signIn(ctx) }},
		probe{"GET /ui/projects", false, func(s *side) func() {
			s.signIn(ctx)()
			return s.request(ctx, "GET /ui/projects", "", "this page")
		}},
	)
}

func (s *side) signIn(ctx context.Context) func() {
	s.cookies = nil
	_, ticket, _ := strings.Cut(decode[control.UIAccess](s.console.do(control.OpenUI{})).URL, "#")
	return s.request(ctx, "POST /session", fmt.Sprintf(`{"ticket":%q}`, ticket), "")
}

func (s *side) access() control.UIAccess {
	return decode[control.UIAccess](s.console.do(control.OpenUI{Token: true}))
}

func (s *side) request(ctx context.Context, route, body, expected string) func() {
	method, path, _ := strings.Cut(route, " ")
	access := s.access()
	request := must(http.NewRequestWithContext(ctx, method, access.Origin+path, strings.NewReader(body)))
	request.Header = http.Header{"Authorization": {"Bearer " + access.Token}, "Origin": {access.Origin}, "Content-Type": {"application/json"}}
	for _, cookie := range s.cookies {
		request.Header.Del("Authorization")
		request.AddCookie(cookie)
	}
	return func() {
		response := must(http.DefaultClient.Do(request)) //nolint:bodyclose // the next line does
		defer response.Body.Close()
		s.cookies = response.Cookies()
		if answer := expect(string(must(io.ReadAll(response.Body))), expected); response.StatusCode >= http.StatusMultipleChoices {
			check(fmt.Errorf("%s: %s: %s", route, response.Status, answer))
		}
	}
}

func dialStream(ctx context.Context, access control.UIAccess, path string) *websocket.Conn {
	socket, _, err := websocket.Dial(ctx, access.Origin+path, &websocket.DialOptions{Subprotocols: []string{cockpit.Subprotocol, cockpit.BearerPrefix + access.Token}})
	check(err)
	socket.SetReadLimit(-1)
	return socket
}
