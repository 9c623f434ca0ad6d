package cockpit

import (
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Endpoint is where a hub is, and what lets a client in. It has a Session or a Bearer.
type Endpoint struct {
	Origin  string // http(s)://host[:port]
	Relayed bool   // somebody else's server lies between
	Session *Session
	Bearer  *Bearer
	Roots   *x509.CertPool `json:"-"` // nil for the system's
}

// Session is a browser's cookie.
type Session struct {
	CookieName string
	Value      func() string `json:"-"`
}

// Bearer is a token. It is a function so that printing an Endpoint does not show it.
type Bearer struct {
	Token func() string `json:"-"`
	Pin   Pin
}

// Pin names public keys, one of which must be in the server's verified chain.
type Pin struct {
	SPKISHA256 []string // base64; none, or at least two so that a key can be replaced
	ExpiresAt  *Time
}

// TokenEndpoint returns the Endpoint for what `ahub ui --token` prints.
func TokenEndpoint(origin, token string) Endpoint {
	return Endpoint{Origin: origin, Bearer: &Bearer{Token: func() string { return token }}}
}

// Check returns why no client may use e. With a zero now, it does not look at the pins' expiry.
// Protocol 1 forbids a bearer over http. ahub serves nothing else, so a loopback host is let through.
func (e Endpoint) Check(now time.Time) error {
	origin, err := url.Parse(e.origin())
	if err != nil || origin.Scheme != "http" && origin.Scheme != "https" || origin.Hostname() == "" || e.origin() != origin.Scheme+"://"+origin.Host {
		return errors.New("the origin must be http(s)://host[:port], with no user, path or query")
	}
	plain := origin.Scheme == "http"
	switch {
	case (e.Session == nil) == (e.Bearer == nil):
		return errors.New("an endpoint needs either a session or a bearer")
	case plain && e.Relayed:
		return errors.New("a relay needs https")
	case e.Session != nil && e.Relayed:
		return errors.New("a session cannot be relayed; use a bearer with pins")
	case e.Session != nil && (!isToken(e.Session.CookieName) || e.Session.Value == nil):
		return errors.New("a session needs a value, and a cookie name that is an RFC 7230 token")
	case e.Session != nil:
		return nil
	case plain && origin.Hostname() != "localhost" && !net.ParseIP(origin.Hostname()).IsLoopback():
		return errors.New("a bearer needs https, unless the host is loopback")
	case e.Bearer.Token == nil || !isToken(e.Bearer.Token()):
		return errors.New("the token is empty, or is no RFC 7230 token")
	case plain && len(e.Bearer.Pin.SPKISHA256) > 0:
		return errors.New("pins need https")
	case e.Relayed && len(e.Bearer.Pin.SPKISHA256) == 0:
		return errors.New("a relayed bearer needs pins")
	}
	return e.Bearer.Pin.check(now)
}

func (e Endpoint) origin() string { return strings.TrimSuffix(e.Origin, "/") }

func isToken(text string) bool {
	return regexp.MustCompile("^[A-Za-z0-9!#$%&'*+.^_`|~-]+$").MatchString(text)
}

func (p Pin) check(now time.Time) error {
	wellFormed := regexp.MustCompile(`^[A-Za-z0-9+/]{43}=$`).MatchString
	switch {
	case len(p.SPKISHA256) == 1:
		return errors.New("one pin would lock the client out when its key is replaced; add a spare")
	case slices.ContainsFunc(p.SPKISHA256, func(pin string) bool { return !wellFormed(pin) }):
		return errors.New("a pin must be the base64 SHA-256 of a SubjectPublicKeyInfo")
	case p.ExpiresAt == nil || now.IsZero():
		return nil
	}
	if expiry, err := time.Parse(time.RFC3339, string(*p.ExpiresAt)); err != nil || !expiry.After(now) {
		return errors.New("the pins have expired, or their expiry is no ISO 8601 time; get new ones")
	}
	return nil
}

func (p Pin) verify(state tls.ConnectionState) error {
	for _, certificate := range slices.Concat(state.VerifiedChains...) {
		sum := sha256.Sum256(certificate.RawSubjectPublicKeyInfo)
		if slices.Contains(p.SPKISHA256, base64.StdEncoding.EncodeToString(sum[:])) {
			return nil
		}
	}
	return errors.New("the server's key matches no pin")
}

// httpClient follows no redirect, which would take the credential elsewhere.
func (e Endpoint) httpClient() *http.Client {
	secure := &tls.Config{RootCAs: e.Roots}
	if e.Bearer != nil && len(e.Bearer.Pin.SPKISHA256) > 0 {
		secure.VerifyConnection = e.Bearer.Pin.verify
	}
	return &http.Client{
		// A command is never sent again by itself, so it must not meet a connection that has died idle.
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: secure, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// credentials returns the headers of a command, and the subprotocols of a stream.
func (e Endpoint) credentials() (http.Header, []string) {
	if e.Session != nil {
		return http.Header{"Cookie": {e.Session.CookieName + "=" + e.Session.Value()}, "Origin": {e.origin()}}, []string{Subprotocol}
	}
	token := e.Bearer.Token()
	return http.Header{"Authorization": {"Bearer " + token}}, []string{Subprotocol, BearerPrefix + token}
}
