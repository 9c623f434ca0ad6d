package workflow_test

import (
	"bytes"
	"errors"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"ahub/protocol/codec"
	"ahub/protocol/shape"
	"ahub/protocol/shape/shapetest"
	"ahub/protocol/workflow"
)

// TestMain gives rapid a fixed seed, which -rapid.seed overrides.
func TestMain(m *testing.M) {
	must(0, flag.Set("rapid.seed", "1"))
	must(0, flag.Set("rapid.nofailfile", "true"))
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func sample(name string) []byte { return must(os.ReadFile("testdata/" + name + ".json")) }

var (
	profile, revision, routine, wake = sample("profile"), sample("workflow"), sample("routine"), sample("wake")
	run, review, artifact, bundle    = sample("workflow-run"), sample("review"), sample("artifact"), sample("bundle")
)

func readWake(data []byte) (workflow.Wake, error) { return workflow.ReadWake(data, routine) }

func readReview(data []byte) (workflow.Review, error) {
	return workflow.ReadReview(data, run, revision)
}

func readArtifact(data []byte) (workflow.Artifact, error) {
	return workflow.ReadArtifact(data, run, revision)
}

// problemsOf returns each problem as its field and code.
func problemsOf[T any](_ T, err error) string {
	problems, listed := errors.AsType[shape.Problems](err)
	if err != nil && !listed {
		return err.Error()
	}
	var all []string
	for _, problem := range problems {
		all = append(all, problem.Field+" "+string(problem.Code))
	}
	return strings.Join(all, ", ")
}

func TestEverySampleIsReadStrictly(t *testing.T) {
	shapetest.Strict(t, profile, workflow.ReadProfile)
	shapetest.Strict(t, revision, workflow.ReadRevision)
	shapetest.Strict(t, revision, workflow.ReadRevisionForSave)
	shapetest.Strict(t, routine, workflow.ReadRoutine)
	shapetest.Strict(t, wake, readWake)
	shapetest.Strict(t, run, workflow.ReadRun)
	shapetest.Strict(t, review, readReview)
	shapetest.Strict(t, artifact, readArtifact)
	shapetest.Strict(t, bundle, workflow.ReadBundle)
}

func TestAWriterGivesTheDocumentBack(t *testing.T) {
	for name, written := range map[string][]byte{
		"profile":      must(workflow.WriteProfile(must(workflow.ReadProfile(profile)))),
		"workflow":     must(workflow.WriteRevision(must(workflow.ReadRevision(revision)))),
		"routine":      must(workflow.WriteRoutine(must(workflow.ReadRoutine(routine)))),
		"wake":         must(workflow.WriteWake(must(readWake(wake)), routine)),
		"workflow-run": must(workflow.WriteRun(must(workflow.ReadRun(run)))),
		"review":       must(workflow.WriteReview(must(readReview(review)), run, revision)),
		"artifact":     must(workflow.WriteArtifact(must(readArtifact(artifact)), run, revision)),
	} {
		want := codec.Raw(sample(name))
		if must(0, want.Compact()); !bytes.Equal(written, want) {
			t.Errorf("%s came back as %s", name, written)
		}
	}
}

func TestAWriterRefusesWhatItsReaderWould(t *testing.T) {
	r := must(workflow.ReadRevision(revision))
	r.Phases[0].MaxRounds = -3
	if got := problemsOf(workflow.WriteRevision(r)); got != "workflow.phases[0].maxRounds invalid" {
		t.Error(got)
	}
	if got := problemsOf(workflow.WriteBundle(r.WorkflowID, nil, nil)); got != "bundle.revisions invalid" {
		t.Error(got)
	}
}

// The sample's text and digest were made by another language's JSON and SHA-256.
func TestABundleHasOneTextWhateverTheOrder(t *testing.T) {
	b := must(workflow.ReadBundle(bundle))
	slices.Reverse(b.Revisions)
	slices.Reverse(b.Decisions)
	if written := must(workflow.WriteBundle(b.WorkflowID, b.Revisions, b.Decisions)); !bytes.Equal(written, bundle) {
		t.Errorf("wrote %s", written)
	}
	if b.Decisions[0].Position != 2 {
		t.Error("the caller's decisions were sorted")
	}
}

func TestABundleMustBeItsExactText(t *testing.T) {
	text := string(bundle)
	for data, want := range map[string]string{
		text + "\n":     "bundle: noncanonical_json: must have no line break",
		text + "\r\n":   "bundle: noncanonical_json: must have no line break",
		"\ufeff" + text: "bundle: invalid_json: must be UTF-8 with no byte order mark",
		text[:100]:      "bundle: invalid_json",
		" " + text:      "bundle: noncanonical_json: must have sorted keys",
		strings.Replace(text, `"position":1`, `"position":1.0`, 1):            "bundle: noncanonical_json",
		strings.Replace(text, `"leaf"`, `"le\u0061f"`, 1):                     "bundle: noncanonical_json",
		string(shapetest.Edit(t, bundle, "decisions", "", "decisions", "[]")): "bundle: noncanonical_json",
		strings.Replace(text, "Builds", "Breaks", 1):                          "bundle.bundleDigest: digest_mismatch",
		text + strings.Repeat(" ", workflow.MaxBytes):                         "bundle: input_limit",
	} {
		if _, err := workflow.ReadBundle([]byte(data)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestInputBeyondALimitHasOneProblem(t *testing.T) {
	list := func(item string, n int) string { return strings.Repeat(item+",", n-1) + item }
	for limit, ofSize := range map[int]func(int) string{
		workflow.MaxBytes: func(n int) string { return `"` + strings.Repeat("a", n-2) + `"` },
		workflow.MaxDepth: func(n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) },
		workflow.MaxItems: func(n int) string { return "[" + list("0", n) + "]" },
		workflow.MaxKeys:  func(n int) string { return "{" + list(`"k":{}`, n) + "}" },
		workflow.MaxValues: func(n int) string {
			return "[" + list("["+list("0", 101)+"]", 40) + "," + list("0", n-4081) + "]"
		},
	} {
		if got := problemsOf(workflow.ReadRun([]byte(ofSize(limit)))); strings.Contains(got, "unsafe_input") {
			t.Errorf("at the limit of %d: %s", limit, got)
		}
		beyond := []byte(ofSize(limit + 1))
		got := []string{
			problemsOf(workflow.ReadRun(beyond)), problemsOf(workflow.ReadWake(beyond, nil)), problemsOf(workflow.ReadReview(nil, nil, beyond)),
		}
		if !slices.Equal(got, []string{"run unsafe_input", "wake unsafe_input", "source.workflow unsafe_input"}) {
			t.Errorf("beyond the limit of %d: %q", limit, got)
		}
	}
}

func TestEveryProblemIsListed(t *testing.T) {
	got := problemsOf(workflow.ReadRevision(shapetest.Edit(t, revision,
		"workflowId", "", "phases.0.profile.title", `"see a/b"`, "phases.0.profile.tier", `"project"`, "phases.0.dependsOn", `["build","gone",7]`,
		"phases.1.parallelCount", "2", "phases.1.prompt", `"do it"`)))
	want := "workflow.phases[0].profile.title invalid, workflow.phases[0].profile.tier invalid, workflow.phases[0].dependsOn[2] invalid, " +
		"workflow.phases[1] unknown_field, workflow.phases[1].writerScopeIds count_mismatch, workflow.workflowId required, " +
		"workflow.phases[0].dependsOn[1] unknown_phase, workflow.phases[0].dependsOn cycle"
	if got != want {
		t.Error(got)
	}
	empty := problemsOf(workflow.ReadRevision(shapetest.Edit(t, revision, "phases", "["+strings.Repeat("{},", 15)+"{}]")))
	if strings.Count(empty, " required") != 16*9 || strings.Count(empty, ", ") != 16*9-1 {
		t.Errorf("16 phases that each lack 9 keys have %s", empty)
	}
}

func fuzz[T any](f *testing.F, valid []byte, read func([]byte) (T, error)) {
	f.Helper()
	shapetest.Fuzz(f, read, must(read(valid)))
}

func FuzzProfile(f *testing.F)         { fuzz(f, profile, workflow.ReadProfile) }
func FuzzRevision(f *testing.F)        { fuzz(f, revision, workflow.ReadRevision) }
func FuzzRevisionForSave(f *testing.F) { fuzz(f, revision, workflow.ReadRevisionForSave) }
func FuzzRoutine(f *testing.F)         { fuzz(f, routine, workflow.ReadRoutine) }
func FuzzWake(f *testing.F)            { fuzz(f, wake, readWake) }
func FuzzRun(f *testing.F)             { fuzz(f, run, workflow.ReadRun) }
func FuzzReview(f *testing.F)          { fuzz(f, review, readReview) }
func FuzzArtifact(f *testing.F)        { fuzz(f, artifact, readArtifact) }
func FuzzBundle(f *testing.F)          { fuzz(f, bundle, workflow.ReadBundle) }
func FuzzDecisions(f *testing.F)       { fuzz(f, sample("decisions"), workflow.ReadDecisions) }
