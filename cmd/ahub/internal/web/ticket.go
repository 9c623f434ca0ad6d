package web

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"
)

const ticketLifetime = time.Minute

// ticket buys one session. It is never stored.
type ticket struct {
	hash    string
	expires time.Time
	page    string // a file that forwards to its link, if one was asked for
}

// newTicket returns a link below login. A browser can be given the page in its place, which keeps
// the ticket out of a command line that every user of the machine can read.
func (k *keyring) newTicket(login string, withPage bool) (link, page string, err error) {
	secret := rand.Text()
	link = login + "#" + secret
	if withPage {
		if page, err = writeForwardingPage(link); err != nil {
			return "", "", fmt.Errorf("write a page for the browser (TMPDIR chooses where, and --no-open needs none): %w", err)
		}
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.tickets = append(k.tickets, &ticket{hashOf(secret), time.Now().Round(0).Add(ticketLifetime), page})
	time.AfterFunc(ticketLifetime, func() { k.redeem(secret) })
	return link, page, nil
}

func writeForwardingPage(link string) (string, error) {
	file, err := os.CreateTemp("", "ahub-ui-*.html")
	if err != nil {
		return "", err
	}
	_, err = fmt.Fprintf(file, `<!doctype html><title>ahub</title><meta http-equiv="refresh" content="0;url=%s">`, link)
	return file.Name(), errors.Join(err, file.Close())
}

// redeem uses a ticket up, and reports whether it was good.
func (k *keyring) redeem(secret string) (good bool) {
	hash := hashOf(secret)
	k.mu.Lock()
	defer k.mu.Unlock()
	k.tickets = slices.DeleteFunc(k.tickets, func(t *ticket) bool {
		if t.hash == hash {
			good = time.Now().Before(t.expires)
			_ = os.Remove(t.page)
		}
		return t.hash == hash
	})
	return good
}

func (k *keyring) dropTickets() {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, t := range k.tickets {
		_ = os.Remove(t.page)
	}
	k.tickets = nil
}
