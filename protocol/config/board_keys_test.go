package config_test

import (
	"fmt"
	"strings"
	"testing"

	"ahub/protocol/config"
)

func TestBoardKeysOfTwoFiles(t *testing.T) {
	got, warnings, err := config.Parse(
		config.File{Data: []byte(`{"roles": {"Ann": ["Planner"], "bob": ["reviewer"]}, "local": {"deny": ["a/", "b"]},
			"tasks": {"release_after_min": 0.5}, "snapshots": {"enabled": false}, "checks": {"bulk-edit": "make"}}`)},
		config.File{Data: []byte(`{"roles": {"bob": []}, "local": {"deny": ["b", "c"]}, "capabilities": {"ann": ["propose"]}}`)})
	read := fmt.Sprint(got.Roles, got.Capabilities, got.Local.Deny, got.Tasks.ReleaseAfterMin, got.Snapshots.Enabled, []string{got.Checks.BulkEdit})
	if want := "map[ann:[planner] bob:[]] map[ann:[propose]] [a/ b c] 0.5 false [make]"; err != nil || len(warnings) > 0 || read != want {
		t.Errorf("got %s, %q, %v", read, warnings, err)
	}
}

func TestCapabilitiesThatAreNoListGrantNone(t *testing.T) {
	for _, value := range []string{`"propose"`, "true", "null", "{}"} {
		got, warnings, err := parse(`{"capabilities": {"ann": ` + value + `}}`)
		if err != nil || got.Allows("ann", config.MayPropose) || !got.Allows("bob", config.MayPropose) ||
			len(warnings) != 1 || !strings.Contains(warnings[0], "grants none") {
			t.Errorf("%s: got %v, %q, %v", value, got.Capabilities, warnings, err)
		}
	}
}

func TestBadBoardKeysNameTheChoices(t *testing.T) {
	for text, want := range map[string]string{
		`{"roles": {"ann": ["boss"]}}`:                `roles.ann is "boss"; make it one of [planner implementer verifier reviewer]`,
		`{"roles": {"ann": "planner"}}`:               "make it a list in [ ]",
		`{"capabilities": {"ann": [["assign"]]}}`:     "one of [propose assign remember important]",
		`{"capabilities": ["propose"]}`:               `make it an object, as in {"codex": ["propose"]}`,
		`{"roles": {"two words": []}}`:                "line 1: in roles",
		`{"roles": {"ann": [], "ANN": ["reviewer"]}}`: "roles.ann is also set",
		`{"local": {"deny": [""]}}`:                   "without an empty item",
		"{\"local\": {\"deny\": [\"caf\xe9\"]}}":      "UTF-8",
		`{"review": {"adaptive": "yes"}}`:             "make it true or false",
	} {
		if _, _, err := parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
