package manifest

import (
	"slices"
	"strings"
	"testing"
)

func load(tb testing.TB, name string) (*Manifest, string) {
	tb.Helper()
	m, err := Load(name)
	if err != nil {
		tb.Fatal(err)
	}
	text, err := m.Format()
	if err != nil {
		tb.Fatal(err)
	}
	return m, string(text)
}

func TestEachArmFollowsEachOtherEquallyOften(t *testing.T) {
	for design, arms := range Designs {
		m, n := &Manifest{Arms: arms}, len(arms)
		follows, rows := map[[2]Arm]int{}, n+n*(n%2)
		for row := range rows {
			order := m.Order(5, row)
			if !slices.Equal(slices.Sorted(slices.Values(order)), slices.Sorted(slices.Values(arms))) {
				t.Fatalf("%s: row %d is %v", design, row, order)
			}
			for i := 1; i < n; i++ {
				follows[[2]Arm{order[i-1], order[i]}]++
			}
		}
		for pair, times := range follows {
			if times != rows/n || len(follows) != n*(n-1) {
				t.Errorf("%s: %v occurs %d times, of %d pairs", design, pair, times, len(follows))
			}
		}
	}
	if order := (&Manifest{Arms: Designs["4"]}).Order(0, 0); !slices.Equal(order, []Arm{SoloCodex, SoloClaude, TurnFree, Advisory}) {
		t.Errorf("the first row is %v", order)
	}
}

func TestTheShippedManifestsDifferOnlyInTheirArms(t *testing.T) {
	for _, name := range Shipped() {
		family, design, _ := strings.Cut(name, "-")
		m, _ := load(t, name)
		four, _ := load(t, family+"-4")
		if !slices.Equal(m.Arms, Designs[design]) || m.Name != name {
			t.Errorf("%s is %s, with %v", name, m.Name, m.Arms)
		}
		if m.Name, m.Arms, m.Plans = four.Name, four.Arms, four.Plans; m.Sum() != four.Sum() {
			t.Errorf("%s has other cases or pins than %s", name, four.Name)
		}
	}
}

func TestAManifestAsPeopleSaveItIsTheSame(t *testing.T) {
	m, text := load(t, "python-4")
	saved := "\ufeff// our study\r\n" + strings.NewReplacer("\n", "\r\n", "wall_limit_s", "wallLimitS", "solo-codex", "Solo_Codex", "[1, 6]", "[1.0, 6,]").Replace(text)
	if read, err := Parse("m.json", []byte(saved)); err != nil || read.Sum() != m.Sum() {
		t.Errorf("it reads differently (%v)", err)
	}
}

func TestAMistakeInAManifestIsNamed(t *testing.T) {
	_, text := load(t, "python-4")
	for _, c := range [][3]string{
		{`"attempts": 80`, `"attempts": 60`, "the plan study has 60 attempts and a ceiling of 24000 s, but its arms, cases and repeats make 80"},
		{`"ceiling_s": 3600`, `"ceiling_s": 360`, "make 12 and 3600 s"},
		{`"cases": [0]`, `"cases": [10]`, "there is no case 10"},
		{`"repeats": 3`, `"repets": 3`, `line 25: unknown key "plans.repets"; the nearest known key is repeats`},
		{`"solo-claude"`, `"solo-codex"`, "named twice"},
		{`[1, 6]`, `[1, 3]`, "case 0 has the feature 3"},
		{`[1, 6]`, `[1]`, "case 0 needs two"},
		{`"version": 1`, `"version": 2`, "reads 1"},
	} {
		if _, err := Parse("m.json", []byte(strings.Replace(text, c[0], c[1], 1))); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s: got %v, want %s", c[1], err, c[2])
		}
	}
}

func FuzzParse(f *testing.F) {
	_, text := load(f, "python-ablation")
	f.Add([]byte(text))
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := Parse("m.json", data)
		if err != nil {
			return
		}
		formatted, _ := m.Format()
		if again, err := Parse("m.json", formatted); err != nil || again.Sum() != m.Sum() {
			t.Errorf("it does not survive being written (%v)", err)
		}
	})
}
