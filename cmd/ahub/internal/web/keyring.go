package web

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/google/renameio/v2"

	"ahub/protocol/codec"
)

const (
	maxKeysOfAKind = 64
	// sessionLifetime counts from a session's last use. A token lasts until it is revoked.
	sessionLifetime = 24 * time.Hour
	// useGrain is how far the stored time of a key's last use may lag.
	useGrain = 10 * time.Minute
)

type keyKind string

const (
	session keyKind = "session"
	token   keyKind = "token"
)

// key is a secret's hash alone, since agents can read the file.
type key struct {
	Kind   keyKind   `json:"kind"`
	Hash   string    `json:"hash"`
	UsedAt time.Time `json:"usedAt"`
}

// hold is a request in progress, which ends with its key.
type hold struct {
	key *key
	end context.CancelFunc
}

// keyring is what lets a client in, and the port at which it does so after a restart.
type keyring struct {
	path string

	mu     sync.Mutex
	stored struct {
		Port int    `json:"port"`
		Keys []*key `json:"keys"`
	}
	tickets []*ticket
	holds   map[*hold]bool
}

func hashOf(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// loadKeyring returns an empty one along with an error.
func loadKeyring(path string) (*keyring, error) {
	k := &keyring{path: path, holds: map[*hold]bool{}}
	data, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		return k, nil
	}
	if err == nil && (codec.Unmarshal(data, &k.stored) != nil || slices.Contains(k.stored.Keys, nil)) {
		k.stored.Port, k.stored.Keys, err = 0, nil, fmt.Errorf("%s is damaged", path)
	}
	return k, err
}

func (k *keyring) save() error {
	data, err := codec.Marshal(&k.stored)
	if err != nil {
		return err
	}
	return renameio.WriteFile(k.path, data, 0o600)
}

func (k *keyring) port() int {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.stored.Port
}

func (k *keyring) setPort(port int) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.stored.Port == port {
		return nil
	}
	k.stored.Port = port
	return k.save()
}

// issue returns a new secret. At the limit, that of its kind which was used longest ago ends.
func (k *keyring) issue(kind keyKind) (string, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	rivals := slices.DeleteFunc(slices.Clone(k.stored.Keys), func(other *key) bool { return other.Kind != kind })
	if len(rivals) >= maxKeysOfAKind {
		k.drop(slices.MinFunc(rivals, func(a, b *key) int { return a.UsedAt.Compare(b.UsedAt) }))
	}
	secret := rand.Text()
	k.stored.Keys = append(k.stored.Keys, &key{Kind: kind, Hash: hashOf(secret), UsedAt: time.Now()})
	return secret, k.save()
}

func (k *keyring) drop(gone *key) {
	k.stored.Keys = slices.DeleteFunc(k.stored.Keys, func(other *key) bool { return other == gone })
	for h := range k.holds {
		if h.key == gone {
			h.end()
		}
	}
}

func (k *keyring) revoke() error {
	k.dropTickets()
	k.mu.Lock()
	defer k.mu.Unlock()
	k.stored.Keys = nil
	for h := range k.holds {
		h.end()
	}
	return k.save()
}

// admit checks a secret. Until release is called, end is called if the secret stops being valid.
func (k *keyring) admit(kind keyKind, secret string, end context.CancelFunc) (release func(), valid bool) {
	hash := hashOf(secret)
	k.mu.Lock()
	defer k.mu.Unlock()
	at := slices.IndexFunc(k.stored.Keys, func(held *key) bool { return held.Kind == kind && held.Hash == hash })
	if at < 0 || kind == session && k.stored.Keys[at].unused() > sessionLifetime {
		return nil, false
	}
	h := &hold{k.stored.Keys[at], end}
	k.holds[h] = true
	k.renew(h.key)
	return func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		delete(k.holds, h)
		k.renew(h.key)
	}, true
}

// unused goes by the wall clock, as it must after a restart.
func (k *key) unused() time.Duration { return time.Since(k.UsedAt.Round(0)) }

func (k *keyring) renew(used *key) {
	if used.unused() > useGrain {
		used.UsedAt = time.Now()
		_ = k.save() // at worst the session ends early after a restart
	}
}

// renewHeld counts an open stream as use.
func (k *keyring) renewHeld(ctx context.Context) {
	for ticks := time.Tick(useGrain); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		k.mu.Lock()
		for h := range k.holds {
			k.renew(h.key)
		}
		k.mu.Unlock()
	}
}
