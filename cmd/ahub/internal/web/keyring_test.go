package web

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func admits(k *keyring, kind keyKind, secret string) bool {
	release, valid := k.admit(kind, secret, func() {})
	if valid {
		release()
	}
	return valid
}

func TestOnlyAnUnusedSessionExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k := must(loadKeyring(filepath.Join(t.TempDir(), "ui.json")))
		go k.renewHeld(t.Context())
		idle, streaming, program := must(k.issue(session)), must(k.issue(session)), must(k.issue(token))
		k.admit(session, streaming, func() { t.Error("its stream was ended") })
		time.Sleep(sessionLifetime + time.Minute)
		afterCrash := must(loadKeyring(k.path))
		if admits(afterCrash, session, idle) || !admits(afterCrash, session, streaming) || !admits(afterCrash, token, program) {
			t.Errorf("the wrong keys hold in %s", must(os.ReadFile(k.path)))
		}
		if admits(k, token, streaming) || admits(k, token, hashOf(program)) {
			t.Error("a cookie or a stored hash passes for a token")
		}
	})
}

func TestAtTheLimitTheKeyUsedLongestAgoEnds(t *testing.T) {
	k, ended := must(loadKeyring(filepath.Join(t.TempDir(), "ui.json"))), false
	program, oldest, next := must(k.issue(token)), must(k.issue(session)), must(k.issue(session))
	k.admit(session, oldest, func() { ended = true })
	for range maxKeysOfAKind - 1 {
		must(k.issue(session))
	}
	if !ended || admits(k, session, oldest) || !admits(k, session, next) || !admits(k, token, program) {
		t.Error("another key than the oldest session has ended, or none")
	}
}

func TestATicketAndItsPageLastAMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k := must(loadKeyring(filepath.Join(t.TempDir(), "ui.json")))
		link, page, err := k.newTicket("", true)
		if err != nil || !strings.Contains(string(must(os.ReadFile(page))), link) || must(os.Stat(page)).Mode().Perm() != 0o600 {
			t.Fatalf("there is no private page with the link: %v", err)
		}
		time.Sleep(ticketLifetime + time.Second)
		if _, err := os.Stat(page); err == nil || k.redeem(link[1:]) {
			t.Error("the ticket or its page is still there")
		}
	})
}
