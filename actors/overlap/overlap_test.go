package overlap_test

import (
	"slices"
	"strings"
	"testing"

	"ahub/actors/overlap"
)

func TestMeet(t *testing.T) {
	for want, pairs := range map[bool][]string{
		true: {
			"a.go a.go", ". a.go", "src src/a/b.go", "src/** src/a.go", "src/** src", "src/*.go src/a.go", "src/*.go src",
			"**/*.go src", "**/*_test.go src/**/*.go", "src/* src/a/b.go", "src/{a,b}.go src/b.go", "{a/b,c}.go a/b.go",
			"app/[id] app/[id]/page.tsx", "src/a*.go src/*b.go", "lib.d lib.d/x", "conf.d conf.d/*.conf",
		},
		false: {
			"a.go b.go", "src src2/a.go", "src/** src2/a.go", "src/*.go src/a/b.go", "src/*.go src/a.ts", "**/*.go README.md",
			"**/*.go **/*.ts", "src/** lib/**", "src/a*.go src/b*.go", "src/{a,b}.go src/c.go",
		},
	} {
		for _, pair := range pairs {
			if a, b, _ := strings.Cut(pair, " "); overlap.Meet(a, b) != want || overlap.Meet(b, a) != want {
				t.Errorf("%s and %s: want %v", a, b, want)
			}
		}
	}
}

func TestSharedNamesTheNarrower(t *testing.T) {
	if got := overlap.Shared([]string{"src/**", "docs/a.md", "x"}, []string{"src/a.go", "docs"}); !slices.Equal(got, []string{"src/a.go", "docs/a.md"}) {
		t.Errorf("got %q", got)
	}
}

func TestRelative(t *testing.T) {
	for name, want := range map[string]string{"./a//b/": "a/b", "/p/a.go": "a.go", "/p": ".", "/p2/a.go": "/p2/a.go", "./": "."} {
		if got := overlap.Relative("/p", name); got != want {
			t.Errorf("%q gave %q", name, got)
		}
	}
}
