package accounts

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"ahub/cmd/ahub/internal/project"
	"ahub/cmd/ahub/internal/transcript"
	"ahub/protocol/observation/usage"
	"ahub/protocol/spelling"
)

// Key turns identities into references. Seats that share it give one identity the same reference.
type Key [32]byte

// LoadKey reads a key's file, which it creates if there is none.
func LoadKey(path string) (key Key, err error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err = createKey(path); err == nil {
			info, err = os.Stat(path)
		}
	}
	if err != nil {
		return key, fmt.Errorf("cannot read or create the key's file: %w; name another with --key", project.Pathless(err))
	}
	text, err := spelling.Text("", transcript.ReadSmall(path))
	decoded, notHex := hex.DecodeString(strings.TrimSpace(string(text)))
	switch {
	case err != nil || notHex != nil || len(decoded) != len(key):
		return key, errors.New("the key's file must hold 64 hex digits and nothing else; copy it again, or delete it to start over with new references")
	case info.Mode().Perm()&0o077 != 0:
		return key, errors.New("other users can get at the key's file; run `chmod 600` on it")
	}
	return Key(decoded), nil
}

// createKey links a finished file into place, so that of two at once both use the first one's key.
func createKey(path string) error {
	var key Key
	_, _ = rand.Read(key[:]) // it never fails
	draft, err := os.CreateTemp(filepath.Dir(path), ".key")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	defer draft.Close()
	if _, err := fmt.Fprintf(draft, "%x\n", key); err != nil {
		return err
	}
	if err := draft.Sync(); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func (k Key) ref(kind string, vendor usage.Vendor, identity string) string {
	prefix := kind + ":v1:" + string(vendor) + ":"
	mac := hmac.New(sha256.New, k[:])
	mac.Write([]byte(prefix + identity))
	return prefix + base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

func (k Key) session(vendor usage.Vendor, id string) usage.SessionRef {
	return usage.SessionRef(k.ref("sref", vendor, id))
}

// account returns "" for an account that has no name.
func (k Key) account(vendor usage.Vendor, name string) usage.AccountRef {
	if name == "" {
		return ""
	}
	return usage.AccountRef(k.ref("aref", vendor, name))
}
