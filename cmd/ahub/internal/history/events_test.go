package history

import (
	"strings"
	"testing"
	"time"
)

func FuzzSinceIsADateOrLiesInThePast(f *testing.F) {
	for _, seed := range []string{"7d", "1h30m", "2026-03-01 14:00"} {
		f.Add(seed)
	}
	now := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, text string) {
		if at, err := ParseSince(text, now); err == nil && at.After(now) && !strings.HasPrefix(text, at.Format(time.DateOnly)) {
			t.Fatalf("read as %v", at)
		}
	})
}
