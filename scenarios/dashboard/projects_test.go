//go:build clients

package dashboard_test

import (
	"net/http"
	"path/filepath"
	"testing"

	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/scenarios/hubtest"
)

func TestSwitchingProjects(t *testing.T) {
	home := t.TempDir()
	var projects []*hubtest.Project
	for range 3 {
		p := hubtest.New(t, "")
		p.Env = append(p.Env, "HOME="+home)
		projects = append(projects, p.Up())
	}
	here, there, stopped := projects[0], projects[1], projects[2]
	stopped.Stop()
	there.Crash()
	there.Up().Connect("codex")

	pg := open(t, here)
	pg.click("#switch")
	pg.shows(".projects", "this page", there.Dir+" · 1 peer", "1 alert", "stopped", "ahub up --project")
	equal(t, "projects to choose", pg.eval(`document.querySelectorAll("[data-project]").length`), "1")
	pg.photograph("projects")
	id := pg.eval(find("[data-project]") + ".dataset.project")

	var access control.UIAccess
	must(t, codec.Unmarshal([]byte(here.Run("ui", "--token")), &access))
	for method, path := range map[string]string{http.MethodGet: "/ui/projects", http.MethodPost: "/ui/projects/" + id} {
		request, err := http.NewRequestWithContext(t.Context(), method, access.Origin+path, nil)
		must(t, err)
		request.Header.Set("Authorization", "Bearer "+access.Token)
		answer, err := http.DefaultClient.Do(request)
		must(t, err)
		must(t, answer.Body.Close())
		equal(t, "the answer to a token at "+path, answer.StatusCode, http.StatusForbidden)
	}

	pg.click("[data-project]")
	pg.shows("#project", filepath.Base(there.Dir))
	pg.shows("#peers", "codex")
	equal(t, "the address after the origin", pg.eval("location.href.slice(location.origin.length)"), "/")

	pg.press("p")
	pg.shows(".projects", here.Dir+" · 0 peers")
	here.Stop()
	pg.click("[data-project]")
	pg.shows("#refusal", "not running")
}
