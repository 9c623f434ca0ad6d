package dashboard

import (
	"io"
	"net/http"
	"time"

	"ahub/cmd/ahub/internal/console"
	"ahub/cmd/ahub/internal/registry"
	"ahub/cmd/ahub/internal/web"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
)

// switcher leads a person from this hub's page to those of their other projects.
type switcher struct{ hub Hub }

// destination is what the template draws of a project.
type destination struct {
	registry.Report
	Current bool
	Alerts  int
	Remedy  string
}

// pagesOnly keeps a token, which a program was given for this project, from reaching the others.
func pagesOnly(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if web.Bearer(r) != "" {
			http.Error(w, "a token is for one project; run `ahub ui --token` in the other", http.StatusForbidden)
			return
		}
		next(w, r)
	}
}

func (s switcher) list(w http.ResponseWriter, r *http.Request) {
	reports, err := registry.Survey(r.Context())
	sheet := struct {
		Projects []destination
		Problem  error
	}{Problem: err}
	for _, report := range reports {
		sheet.Projects = append(sheet.Projects, destination{
			Report: report, Current: report.Root == s.hub.Project().Root,
			Alerts: console.Alerts(report, envelope.At(time.Now())), Remedy: console.Remedy(report),
		})
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_ = templates().ExecuteTemplate(w, "projects", sheet) // it fails only once the page has gone
}

// link answers with what `ahub ui` would print in the other project, whose ticket is in the fragment.
func (switcher) link(w http.ResponseWriter, r *http.Request) {
	var access control.UIAccess
	entry, err := registry.Lookup(registry.ID(r.PathValue("id")))
	if err == nil {
		access, err = registry.Ask(r.Context(), entry.Project(), control.OpenUI{})
	}
	if err != nil {
		http.Error(w, envelope.Printable(err.Error()), http.StatusUnprocessableEntity)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(w, access.URL)
}
