package dashboard

import (
	"fmt"
	"html/template"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"ahub/cmd/ahub/internal/console"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// sections names the templates. Each makes one element, which replaces the page's of the same id.
// The pulse is last, since it tells the page that it is up to date.
var sections = []string{"project", "waiting", "peers", "board", "cohorts", "turns", "usage", "messages", "recipients", "propose", "pulse"}

// hues is how many colours the style sheet has for peers.
const hues = 6

// templates are parsed at the first page, not at the start of every command.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"line": console.Line, "text": envelope.Printable, "exact": console.Exact, "count": console.Count, "tokens": console.Tokens,
		"waiting": console.Waiting, "notices": console.Notices, "loss": console.Loss, "marks": console.Marks,
		"peerNotes": console.PeerNotes, "noMeter": console.NoMeter, "meterNote": console.MeterNote, "memberState": console.MemberState,
		"setback": console.Setback, "audience": console.Audience, "peers": envelope.JoinPeers, "base": filepath.Base,
		"percent":  func(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) },
		"lines":    func(text string) int { return strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1 },
		"headline": func(text string) string { line, _, _ := strings.Cut(text, "\n"); return line },
		"always":   func(p record.Permission) bool { return slices.Contains(p.Options, record.AllowAlways) },
		"classes":  func() []record.Class { return record.Classes },
		"shared":   shared,
	}).ParseFS(files, "templates/*.html"))
})

// page is what the templates draw on.
type page struct {
	control.Overview
	UsageError error
	spent      map[slot]spending
}

func render(p page) ([]string, error) {
	rendered := make([]string, len(sections))
	for i, name := range sections {
		var html strings.Builder
		if err := templates().ExecuteTemplate(&html, name, &p); err != nil {
			return nil, err
		}
		rendered[i] = html.String()
	}
	return rendered, nil
}

// Hue returns the class that colours a peer, or "" for the person and the hub.
func (p *page) Hue(id envelope.PeerID) string {
	if at := slices.IndexFunc(p.Status.Peers, func(peer control.PeerStatus) bool { return peer.ID == id }); at >= 0 {
		return fmt.Sprintf("hue-%d", at%hues)
	}
	return ""
}

// shared reports whether several members of a cohort name a file.
func shared(cohort record.Cohort, file string) bool {
	holders := 0
	for _, member := range cohort.Members {
		if slices.Contains(member.Work.Paths, file) {
			holders++
		}
	}
	return holders > 1
}
