package web

import (
	"embed"
	"net/http"
)

const loginPath = "/login"

//go:embed login
var loginFiles embed.FS

func serveLogin(w http.ResponseWriter, status int) {
	page, _ := loginFiles.ReadFile("login/index.html")
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = w.Write(page)
}

// startSession trades a ticket for a cookie.
func (s *Server) startSession(w http.ResponseWriter, r *http.Request) {
	if !s.fromOwnPage(r) {
		s.forbid(w)
		return
	}
	offer, err := decode[struct {
		Ticket string `json:"ticket"`
	}](r)
	if err != nil {
		fail(w, err)
		return
	}
	if !s.keys.redeem(offer.Ticket) {
		refuseStranger(w, r)
		return
	}
	secret, err := s.keys.issue(session)
	if err != nil {
		fail(w, err)
		return
	}
	http.SetCookie(w, &http.Cookie{Name: s.cookie, Value: secret, Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode})
	w.WriteHeader(http.StatusNoContent)
}
