package cockpit_test

import (
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"ahub/protocol/cockpit"
)

var sparePin = strings.Repeat("A", 43) + "="

func TestWhichEndpointsAreRefused(t *testing.T) {
	const secure, local = "https://hub.example", "http://127.0.0.1:7"
	bearer := func(token string, expiry cockpit.Time, pins ...string) *cockpit.Bearer {
		b := &cockpit.Bearer{Token: func() string { return token }, Pin: cockpit.Pin{SPKISHA256: pins}}
		if expiry != "" {
			b.Pin.ExpiresAt = &expiry
		}
		return b
	}
	session := func(name string) *cockpit.Session {
		return &cockpit.Session{CookieName: name, Value: func() string { return "v" }}
	}
	for i, c := range []struct {
		endpoint cockpit.Endpoint
		refusal  string
	}{
		{cockpit.TokenEndpoint(secure+"/", "t"), ""},
		{cockpit.TokenEndpoint(local, "t"), ""},
		{cockpit.TokenEndpoint("http://[::1]:7", "t"), ""},
		{cockpit.Endpoint{Origin: "http://hub.example", Session: session("s")}, ""},
		{cockpit.Endpoint{Origin: secure, Relayed: true, Bearer: bearer("t", "2031-01-01T00:00:00.000Z", sparePin, sparePin)}, ""},
		{cockpit.TokenEndpoint(secure+"/api", "t"), "the origin"},
		{cockpit.TokenEndpoint("https://me@hub.example", "t"), "the origin"},
		{cockpit.TokenEndpoint("ws://hub.example", "t"), "the origin"},
		{cockpit.TokenEndpoint("http://127.0.0.1.example", "t"), "needs https"},
		{cockpit.TokenEndpoint(secure, ""), "the token"},
		{cockpit.TokenEndpoint(secure, "a b"), "the token"},
		{cockpit.Endpoint{Origin: secure}, "either"},
		{cockpit.Endpoint{Origin: local, Relayed: true, Bearer: bearer("t", "")}, "a relay needs https"},
		{cockpit.Endpoint{Origin: secure, Relayed: true, Session: session("s")}, "cannot be relayed"},
		{cockpit.Endpoint{Origin: secure, Session: session("a;b")}, "cookie name"},
		{cockpit.Endpoint{Origin: secure, Relayed: true, Bearer: bearer("t", "")}, "needs pins"},
		{cockpit.Endpoint{Origin: local, Bearer: bearer("t", "", sparePin, sparePin)}, "pins need https"},
		{cockpit.Endpoint{Origin: secure, Bearer: bearer("t", "", sparePin)}, "a spare"},
		{cockpit.Endpoint{Origin: secure, Bearer: bearer("t", "", sparePin, "short=")}, "base64"},
		{cockpit.Endpoint{Origin: secure, Bearer: bearer("t", "2030-01-01T00:00:00.000Z", sparePin, sparePin)}, "expired"},
		{cockpit.Endpoint{Origin: secure, Bearer: bearer("t", "soon", sparePin, sparePin)}, "expired"},
	} {
		err := c.endpoint.Check(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))
		if (err == nil) != (c.refusal == "") || !strings.Contains(fmt.Sprint(err), c.refusal) {
			t.Errorf("case %d: got %v, want %q", i, err, c.refusal)
		}
	}
}

func clientOf(t *testing.T, endpoint cockpit.Endpoint) *cockpit.Client {
	t.Helper()
	client, err := cockpit.NewClient(endpoint)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func TestOnlyAPinnedServerIsSpokenTo(t *testing.T) {
	hub := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"protocol":1}`) }))
	hub.Config.ErrorLog = log.New(io.Discard, "", 0)
	hub.StartTLS()
	defer hub.Close()
	sum := sha256.Sum256(hub.Certificate().RawSubjectPublicKeyInfo)
	for pin, want := range map[string]cockpit.BoardStatus{base64.StdEncoding.EncodeToString(sum[:]): cockpit.Retained, sparePin: cockpit.Absent} {
		endpoint := cockpit.TokenEndpoint(hub.URL, "t")
		endpoint.Roots, endpoint.Bearer.Pin.SPKISHA256 = x509.NewCertPool(), []string{sparePin, pin}
		endpoint.Roots.AddCert(hub.Certificate())
		client := clientOf(t, endpoint)
		if _, err := client.Snapshot(t.Context(), "cold-start"); client.Status() != want || err != nil && !strings.Contains(err.Error(), "no pin") {
			t.Errorf("with %s the board is %s: %v", pin, client.Status(), err)
		}
	}
}

func TestAKeyIsInFlightOnceAndARefusedCredentialStopsTheStream(t *testing.T) {
	asked, arrived, answer := make(chan string), make(chan struct{}), make(chan struct{})
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != cockpit.MuxPath {
			close(arrived) // a second command would panic
			<-answer
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		socket, _ := websocket.Accept(w, r, nil)
		_ = socket.Write(r.Context(), websocket.MessageText, []byte(`{"kind":"hello","generation":4,"seq":0,"at":"","payload":{"protocol":1}}`))
		_ = socket.Write(r.Context(), websocket.MessageText, []byte(`{"kind":"news","generation":4,"seq":3,"at":"","payload":null}`))
		_, message, _ := socket.Read(r.Context())
		asked <- string(message)
		_, _, _ = socket.Read(r.Context())
	}))
	defer hub.Close()
	client, ended := clientOf(t, cockpit.TokenEndpoint(hub.URL, "t")), make(chan error, 2)
	go func() { ended <- client.Run(t.Context()) }()
	if got := <-asked; got != `{"kind":"resync","generation":4,"lastSeq":3}` {
		t.Errorf("after a gap it sent %s", got)
	}
	go func() {
		_, err := client.Dispatch(t.Context(), cockpit.DispatchCommand{IdempotencyKey: "k"})
		ended <- err
	}()
	<-arrived
	for key, want := range map[string]error{"": cockpit.ErrNoKey, "k": cockpit.ErrInFlight} {
		if _, err := client.Approve(t.Context(), cockpit.ApproveCommand{IdempotencyKey: key}); !errors.Is(err, want) {
			t.Errorf("with the key %q: %v", key, err)
		}
	}
	close(answer)
	for range 2 {
		if refusal, _ := errors.AsType[*cockpit.Error](<-ended); refusal == nil || refusal.Code != cockpit.Unauthorized {
			t.Errorf("it ended with %v", refusal)
		}
	}
}

func TestCountTakesABucketOfALaterHubForUnknown(t *testing.T) {
	got := cockpit.Count([]cockpit.Task{{Bucket: cockpit.Queued}, {Bucket: cockpit.Queued}, {Bucket: "novel"}})
	if got.Total != 3 || got.Buckets[cockpit.Queued] != 2 || got.Buckets[cockpit.UnknownBucket] != 1 {
		t.Errorf("got %+v", got)
	}
}
