package record

import (
	"crypto/sha256"
	"encoding/hex"
)

// Hash stands in the store for a text that is only to be recognised again.
func Hash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12])
}
