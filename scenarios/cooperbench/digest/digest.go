// Package digest is the hash by which a study's files are pinned and bound to each other.
package digest

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
)

// Sum is a SHA-256 in hex.
type Sum string

// Of returns the hash of data.
func Of(data []byte) Sum {
	sum := sha256.Sum256(data)
	return Sum(hex.EncodeToString(sum[:]))
}

// File returns the hash of a file's content.
func File(path string) (Sum, error) {
	data, err := os.ReadFile(path)
	return Of(data), err
}
