package setup

import (
	"strings"
	"testing"
)

func FuzzTheBlockIsAddedOnceAndAPersonsTextStays(f *testing.F) {
	f.Add("\ufeff# Rules\r\n<!-- AGENT_HUB:BEGIN -->\r\nold\r\n<!-- AGENT_HUB:END -->\r\nmine")
	f.Add("mine\r")
	f.Fuzz(func(t *testing.T, content string) {
		once, err := withBlock(content)
		if err != nil {
			return
		}
		if before, after, _, _ := cutBlock(content); !strings.HasPrefix(once, before) || !strings.HasSuffix(once, after) {
			t.Fatalf("a person's text changed: %q", once)
		}
		if twice, err := withBlock(once); err != nil || twice != once {
			t.Fatalf("%q became %q, %v", once, twice, err)
		}
	})
}
