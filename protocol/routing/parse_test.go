package routing_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"ahub/protocol/routing"
)

const clean = `[signals]
pii_patterns = ['\bK\d+']
[classes.bulk_edit]
peers = ["ann", "bob"]
escalate_to = ["cy"]
`

func parse(text string) (*routing.Policy, []string, error) {
	return routing.Parse("routing.toml", []byte(text))
}

func TestFilesAsPeopleSaveThemReadAsTheCleanOne(t *testing.T) {
	for name, text := range map[string]string{
		"clean":           clean,
		"byte order mark": "\ufeff" + clean,
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"letter case":     strings.NewReplacer("signals", "Signals", "pii_p", "piiP", "bulk_edit", "Bulk-Edit", "ann", "Ann").Replace(clean),
		"lone strings":    strings.NewReplacer(`["cy"]`, `"@cy"`, `['\bK\d+']`, `"\\bK\\d+"`).Replace(clean),
		"dots and braces": `signals.pii_patterns = ['\bK\d+']` + "\n" + `classes = {bulk_edit = {peers = ["ann", "bob", "ann"], escalate_to = ["cy"]}}`,
	} {
		got, warnings, err := parse(text)
		if err != nil || len(warnings) > 0 || fmt.Sprint(got.Classes, got.PII) != `map[bulk_edit:{[ann bob] [cy] false}] [\bK\d+]` {
			t.Errorf("%s: got %+v, %q, %v", name, got, warnings, err)
		}
	}
}

func TestWhatAFileLeavesOutKeepsItsDefault(t *testing.T) {
	for _, text := range []string{"", "[signals]", "[classes.test]\npeers = []", routing.Template} {
		if got, warnings, err := parse(text); err != nil || len(warnings) > 0 || !reflect.DeepEqual(got, routing.Default()) {
			t.Errorf("%q: got %+v, %q, %v", text, got, warnings, err)
		}
	}
	for _, text := range []string{"signals.pii_patterns = []", "constraints.pii = 'OFF'\n" + clean} {
		if got, _, err := parse(text); err != nil || len(got.PII) > 0 {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
}

func TestErrorsNameTheLineAndNeverAPattern(t *testing.T) {
	const patterns = "[signals]\npii_patterns = [\n'fine',\n"
	for text, want := range map[string]string{
		"\n[classes.test\n":                      "routing.toml, line 2",
		"[signals]\n[signals]":                   "line 2",
		"x = 1\nx = 2":                           "line 2",
		patterns + "'(Secret']":                  "line 4: PII pattern 2 does not compile: missing closing )",
		patterns + "'(?<=Secret)x']":             "no lookaround",
		patterns + `"\bSecret"]`:                 `line 4: PII pattern 2 is in double quotes`,
		patterns + `"Secret\d"]`:                 "single quotes",
		patterns + "'Secret\xe9']":               "UTF-8",
		patterns + "'Secret|']":                  "matches empty text",
		patterns + "7]":                          "line 2: signals.pii_patterns must be a list of strings",
		"[signals]\npii_paterns = ['Secret']":    `line 2: unknown key "signals.pii_paterns" may be about PII`,
		"[signals]\nregexes = ['Secret']":        "may be about PII",
		"[signal]\npii_patterns = ['Secret']":    "may be about PII",
		"[local]\npii_patterns = ['Secret']":     "may be about PII",
		"[constraints]\npii = false":             `line 2: constraints.pii must be "local_only" or "off"`,
		"[classes.test]\npeers = ['a, b']":       `line 2: in classes.test.peers, "a, b" is not a peer name`,
		"[classes.test]\npeers = []\nPEERS = []": "line 3: classes.test.peers is also set on line 2",
	} {
		if _, _, err := parse(text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "Secret") {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestAPastedCharacterIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"[constraints]\npii =\u00a0'off'": `line 2: unexpected character '\u00a0'; retype`,
		"[constraints]\npii = “off”":      `line 2: unexpected character '“'; retype`,
	} {
		if _, _, err := routing.Parse("r", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestOtherKeysAreWarnings(t *testing.T) {
	_, warnings, err := parse(`signals = {long_context_tokens = 1, pii_patterns = ['\\d']}
classes.implemnt.peers = ["ann"]
classes.plan.route = "a"
classes.review.route = "b"
[routes.pii-safe]
model = "m"`)
	want := []string{
		`routing.toml, line 1: PII pattern 1 looks for a backslash itself; in single quotes, write \d and not \\d`,
		`routing.toml, line 2: unknown key "classes.implemnt.peers" is ignored; the nearest known key is classes.implement.peers`,
		"routing.toml: not supported by this version, and ignored: long_context_tokens, route, [routes]",
	}
	if err != nil || !reflect.DeepEqual(warnings, want) {
		t.Errorf("got %q, %v", warnings, err)
	}
}

func TestBrokenFileLeavesTextUnscreenedOnlyIfItAsksForOtherPatterns(t *testing.T) {
	good, _, _ := parse(clean)
	for text, unscreened := range map[string]bool{
		clean + "oops":            false,
		"oops\n" + clean:          false,
		routing.Template + "oops": true,
		"oops\n" + strings.Replace(clean, "+'", "+', 'new'", 1): true,
		strings.Replace(clean, "+'", "+('", 1):                  true,
		strings.ReplaceAll(clean, "'", `"`):                     true,
		strings.Replace(clean, "s = ['", "s ['x", 1):            true,
		"[signals]\npii_paterns = ['new']":                      true,
		"[signals]\nregexes = ['new']":                          true,
	} {
		_, _, err := parse(text)
		if err == nil {
			t.Fatalf("%q is not broken", text)
		}
		if kept := good.Despite([]byte(text), err); (kept.Unscreened != "") != unscreened || !kept.Sensitive("K1") || len(kept.Classes) != 1 {
			t.Errorf("%q: got %+v", text, kept)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(clean)
	f.Add(routing.Template)
	f.Fuzz(func(t *testing.T, text string) {
		policy, _, err := parse(text)
		if err != nil {
			policy = routing.Default().Despite([]byte(text), err)
		}
		if policy.Sensitive("") {
			t.Errorf("empty text is PII under %q", text)
		}
	})
}
