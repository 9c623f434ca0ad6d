package dashboard

import (
	"net/http"

	"ahub/protocol/control"
)

// finder renders the tasks that match a search, which the board may have no room for.
type finder struct{ hub Hub }

func (f finder) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	overview, err := give(r.Context(), action{hub: f.hub}, control.GetOverview{Find: r.FormValue("words")})
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_ = templates().ExecuteTemplate(w, "found", &page{Overview: overview}) // it fails only once the page has gone
}

// cardView is a card with the colour of its owner.
type cardView struct {
	control.Card
	Hue string
}

// Card returns what the card template draws on.
func (p *page) Card(card control.Card) cardView { return cardView{card, p.Hue(card.Owner)} }
