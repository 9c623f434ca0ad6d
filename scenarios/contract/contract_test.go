// Package contract_test checks documents with the built binary, and the refusals of a hub's store.
package contract_test

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"golang.org/x/text/encoding/unicode"

	"ahub/protocol/shape/shapetest"
	"ahub/scenarios/hubtest"
)

var contains = hubtest.Contains

func TestMain(m *testing.M) { hubtest.Main(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// sample returns the path of a valid document, which is here or with the workflow readers.
func sample(name string) string {
	found := slices.Concat(must(filepath.Glob("testdata/"+name+".json")), must(filepath.Glob("../../protocol/workflow/testdata/"+name+".json")))
	return must(filepath.Abs(found[0]))
}

func content(name string) []byte { return must(os.ReadFile(sample(name))) }

func decoded[T any](text string) (value T) {
	must(0, json.Unmarshal([]byte(text), &value))
	return value
}

// anywhere returns a directory that is no project.
func anywhere(t *testing.T) *hubtest.Project {
	t.Helper()
	t.Parallel()
	p := hubtest.New(t, "")
	must(0, os.RemoveAll(filepath.Join(p.Dir, ".git")))
	return p
}

func piped(p *hubtest.Project, input io.Reader, args ...string) hubtest.Result {
	cmd := p.Command(append([]string{"contract"}, args...)...)
	cmd.Stdin = input
	return p.Wait(cmd)
}

type kind struct {
	name, key string
	flags     []string
}

func kinds() []kind {
	ofRun := []string{"--run", sample("workflow-run"), "--workflow", sample("workflow")}
	return []kind{
		{"governance", "snapshot", nil},
		{"run", "observation", nil},
		{"agents", "observation", nil},
		{"tree", "snapshot", nil},
		{"tree-line", "line", nil},
		{"usage", "envelope", nil},
		{"usage-document", "document", nil},
		{"profile", "value", nil},
		{"workflow", "value", []string{"--for-save"}},
		{"routine", "value", nil},
		{"wake", "value", []string{"--routine", sample("routine")}},
		{"workflow-run", "value", nil},
		{"review", "value", ofRun},
		{"artifact", "value", ofRun},
		{"bundle", "value", nil},
	}
}

func (k kind) check(p *hubtest.Project, input io.Reader, flags ...string) hubtest.Result {
	return piped(p, input, slices.Concat([]string{"check", k.name, "-"}, k.flags, flags)...)
}

func TestEveryKindIsCheckedAndHasItsSchema(t *testing.T) {
	p := anywhere(t)
	for _, k := range kinds() {
		valid := content(k.name)
		document := decoded[any](string(valid))
		contains(t, p.Run(append([]string{"contract", "check", k.name, sample(k.name)}, k.flags...)...), "valid "+k.name)
		if got := k.check(p, bytes.NewReader(valid), "--json"); !reflect.DeepEqual(decoded[any](got.Stdout), map[string]any{"ok": true, k.key: document}) {
			t.Errorf("%s came back as %+v", k.name, got)
		}

		spoilt := shapetest.Edit(t, valid, "CANARY", `"CANARY"`)
		text, result := k.check(p, bytes.NewReader(spoilt)), k.check(p, bytes.NewReader(spoilt), "--json")
		contains(t, text.Stderr, "standard input is not a valid "+k.name, "must have no key but")
		contains(t, result.Stdout, `"ok": false`, "must have no key but")
		if text.Status != 1 || result.Status != 1 || strings.Contains(text.Stdout+text.Stderr+result.Stdout+result.Stderr, "CANARY") {
			t.Errorf("%s with another key gives %+v and %+v", k.name, text, result)
		}

		schema := must(decoded[*jsonschema.Schema](p.Run("contract", "schema", k.name)).Resolve(nil))
		if err := schema.Validate(document); err != nil || schema.Validate(decoded[any](string(spoilt))) == nil {
			t.Errorf("the schema of %s allows another key, or refuses its sample: %v", k.name, err)
		}
	}
	if entries := must(os.ReadDir(p.Dir)); len(entries) > 0 {
		t.Errorf("it left %v", entries)
	}
}

type endless struct{}

func (endless) Read(into []byte) (int, error) {
	return copy(into, bytes.Repeat([]byte(" "), len(into))), nil
}

func TestEndlessInputIsRefusedAtTheLimit(t *testing.T) {
	p := anywhere(t)
	for _, k := range kinds() {
		contains(t, k.check(p, endless{}).Stderr, "must have at most", " bytes")
	}
}

func TestAFileSavedOnWindowsReadsTheSameUnlessItIsABundle(t *testing.T) {
	p := anywhere(t)
	for _, k := range kinds() {
		valid := content(k.name)
		windows := append(bytes.ReplaceAll(valid, []byte("\n"), []byte("\r\n")), "\r\n"...)
		clean := k.check(p, bytes.NewReader(valid), "--json")
		for cause, data := range map[string][]byte{
			"line break":      windows,
			"byte order mark": must(unicode.UTF8BOM.NewEncoder().Bytes(windows)),
			"must be UTF-8":   must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(windows)),
		} {
			if got := k.check(p, bytes.NewReader(data), "--json"); k.name == "bundle" {
				contains(t, got.Stdout, `"ok": false`, cause)
			} else if got != clean {
				t.Errorf("%s gives %+v", k.name, got)
			}
		}
	}
}

func TestARefusalHasItsFormatsReason(t *testing.T) {
	p := anywhere(t)
	check := func(name string, edits ...string) string {
		return kind{name: name}.check(p, bytes.NewReader(shapetest.Edit(t, content(name), edits...)), "--json").Stdout
	}
	contains(t, check("run", "schema", "2"), `"reason": "unsupported-schema"`, `"schema": 2`, `"protocol": 1`)
	contains(t, check("governance", "complete", "7"), `"reason": "invalid"`, `"detail": "governance.complete must be`)
	contains(t, check("profile", "name", "", "kind", `"milestone-coordinator"`), `"field": "profile.name"`, `"code": "required"`, `"code": "role_mismatch"`)
}

func TestSourcesAndTheCheckAtSave(t *testing.T) {
	p := anywhere(t)
	p.Write("draft.json", string(shapetest.Edit(t, content("workflow"), "phases.1.dependsOn", "[]")))
	p.Run("contract", "check", "workflow", "draft.json")
	for want, args := range map[string][]string{
		"workflow.phases[0].verifierRole: verifier_missing": {"workflow", "draft.json", "--for-save"},
		"review.reviewerAttemptId: verifier_phase_mismatch": {"review", sample("review"), "--run", sample("workflow-run"), "--workflow", "draft.json"},
		"source.routine.routineId: required":                {"wake", sample("wake"), "--routine", "draft.json"},
		"add --routine FILE":                                {"wake", sample("wake")},
		"add --workflow FILE":                               {"artifact", sample("artifact"), "--run", sample("workflow-run")},
		"leave out --run":                                   {"profile", sample("profile"), "--run", "draft.json"},
		"--for-save is for the kind workflow":               {"profile", sample("profile"), "--for-save"},
		"standard input holds one document":                 {"wake", "-", "--routine", "-"},
		"no such file or directory; name a JSON file":       {"profile", "missing.json"},
		"is a directory; name a JSON file":                  {"profile", "."},
		"choose from governance, run":                       {"flow", "draft.json"},
	} {
		contains(t, p.Refused(append([]string{"contract", "check"}, args...)...), want)
	}
}

func TestABundleIsWrittenFromItsFiles(t *testing.T) {
	p := anywhere(t)
	second := shapetest.Edit(t, content("workflow"), "revision", `"`+strings.Repeat("b", 64)+`"`)
	if got := piped(p, bytes.NewReader(second), "bundle", "-", sample("workflow"), "--decisions", sample("decisions")); got.Stdout != string(content("bundle")) {
		t.Errorf("%+v", got)
	}
	for want, args := range map[string][]string{
		"duplicate_revision":                            {sample("workflow"), sample("workflow")},
		"unknown_revision":                              {sample("workflow"), "--decisions", sample("decisions")},
		"routine.json is not a valid workflow document": {sample("routine")},
		"is not a valid array of decisions":             {sample("workflow"), "--decisions", sample("wake")},
		"at most 32 revisions":                          slices.Repeat([]string{sample("workflow")}, 33),
	} {
		contains(t, p.Refused(append([]string{"contract", "bundle"}, args...)...), want)
	}
}
