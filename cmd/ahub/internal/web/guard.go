package web

import (
	"context"
	"net/http"
	"strings"

	"ahub/protocol/cockpit"
)

const (
	maxBodyBytes = 32 << 10
	// maxDispatchBytes has room for the longest prompt in UTF-8.
	maxDispatchBytes = 64 << 10
)

var safetyHeaders = map[string]string{
	"Content-Security-Policy":      "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
	"Cache-Control":                "no-store",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Referrer-Policy":              "same-origin",
	"X-Content-Type-Options":       "nosniff",
	"X-Frame-Options":              "DENY",
}

// guard refuses what comes under another name, as after DNS rebinding, or from another site's page.
func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !s.serving.TryRLock() {
			fail(w, refusal(cockpit.Unavailable, "the hub is stopping"))
			return
		}
		defer s.serving.RUnlock()
		for name, value := range safetyHeaders {
			w.Header().Set(name, value)
		}
		limit := int64(maxBodyBytes)
		if r.URL.Path == cockpit.DispatchPath {
			limit = maxDispatchBytes
		}
		r.Body = http.MaxBytesReader(w, r.Body, limit)
		switch {
		case r.Host != s.host || r.Header["Origin"] != nil && !s.fromOwnPage(r):
			s.forbid(w)
		case r.ContentLength > limit:
			fail(w, tooLarge(limit))
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func (s *Server) fromOwnPage(r *http.Request) bool {
	origins := r.Header["Origin"]
	return len(origins) == 1 && origins[0] == s.origin()
}

func (s *Server) forbid(w http.ResponseWriter) {
	why := refusal(cockpit.Unauthorized, "the Host or the Origin is not the hub's; use exactly %s", s.origin())
	why.status = http.StatusForbidden
	fail(w, why)
}

// authenticated lets a token or a session through, for as long as that is valid.
func (s *Server) authenticated(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, end := context.WithCancel(r.Context())
		defer end()
		kind, secret := s.credential(r)
		release, valid := s.keys.admit(kind, secret, end)
		if !valid {
			refuseStranger(w, r)
			return
		}
		defer release()
		// A browser sends the cookie for a page on any port of this host.
		reads := (r.Method == http.MethodGet || r.Method == http.MethodHead) && r.Header.Get("Upgrade") == ""
		if kind == session && !reads && !s.fromOwnPage(r) {
			s.forbid(w)
			return
		}
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}

func refuseStranger(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("WWW-Authenticate", "Bearer")
	if r.Method == http.MethodGet && r.URL.Path == "/" {
		serveLogin(w, http.StatusUnauthorized)
		return
	}
	fail(w, refusal(cockpit.Unauthorized, "there is no valid session or token; run `ahub ui`, or for a program `ahub ui --token`"))
}

// Bearer returns the token that a request presents in place of a page's session, if any.
func Bearer(r *http.Request) string {
	if scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return secret
	}
	for _, offered := range subprotocols(r) {
		if secret, found := strings.CutPrefix(offered, cockpit.BearerPrefix); found {
			return secret
		}
	}
	return ""
}

func (s *Server) credential(r *http.Request) (keyKind, string) {
	if secret := Bearer(r); secret != "" {
		return token, secret
	}
	if cookie, err := r.Cookie(s.cookie); err == nil {
		return session, cookie.Value
	}
	return session, ""
}

func subprotocols(r *http.Request) []string {
	return strings.FieldsFunc(strings.Join(r.Header.Values("Sec-WebSocket-Protocol"), ","), func(c rune) bool { return c == ',' || c == ' ' })
}
