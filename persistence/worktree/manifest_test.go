package worktree

import (
	"maps"
	"testing"
)

func FuzzAManifestIsRefusedOrReadsBackAsItself(f *testing.F) {
	f.Add(string(manifest{"a b\tc": {kind: hidden, blob: "0f", perm: 0o644}, "d": {}}.encode()))
	f.Fuzz(func(t *testing.T, encoded string) {
		first, err := decodeManifest(encoded)
		if err != nil {
			return
		}
		if again, err := decodeManifest(string(first.encode())); err != nil || !maps.Equal(first, again) {
			t.Fatalf("%v read back as %v, %v", first, again, err)
		}
	})
}
