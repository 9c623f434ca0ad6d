package build

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"sync"
)

// headBytes of a Go executable hold its build id, which is a hash of all the rest.
const headBytes = 64 << 10

// ID tells this binary from every other build, even of the same Version. A process that outlives
// its file must call it early.
var ID = sync.OnceValue(func() string {
	path, _ := os.Executable()
	file, err := os.Open(path)
	if err != nil {
		return "unknown"
	}
	defer file.Close()
	sum := sha256.New()
	_, _ = io.CopyN(sum, file, headBytes)
	return hex.EncodeToString(sum.Sum(nil)[:6])
})
