package shape_test

import (
	"errors"
	"strings"
	"testing"

	"ahub/protocol/shape"
	"ahub/protocol/shape/shapetest"
)

type stamp struct {
	At shape.Instant `json:"at"`
}

type sample struct {
	Schema int    `json:"schema" shape:"is=1"`
	Status string `json:"status" shape:"is=read/failed"`
	stamp
	Reason *string      `json:"reason" shape:"set=status:failed min=1 max=3"`
	Share  *float64     `json:"share,omitzero" shape:"when=reason:null max=100"`
	Parent **int64      `json:"parent,omitzero"`
	Repos  []shape.Repo `json:"repos" shape:"min=1 max=2"`
	Never  shape.Null   `json:"never"`
	Done   bool         `json:"done" shape:"is=false"`
}

const valid = `{"schema":1,"status":"read","at":"2027-01-02T03:04:05.006Z","reason":null,"share":0,"parent":null,` +
	`"repos":[{"owner":"a","name":"b"}],"never":null,"done":false}`

func read(data []byte) (sample, error) { return shape.Read[sample](shape.Root("doc"), data, 1000) }

func TestAValidDocumentComesBackAsItWas(t *testing.T) {
	shapetest.Strict(t, []byte(valid), read)
	for _, edits := range [][]string{nil, {"parent", ""}, {"parent", "7"}, {"status", `"failed"`, "reason", `"a😀"`, "share", ""}} {
		data := shapetest.Edit(t, []byte(valid), edits...)
		if written, err := shape.Write(shapetest.RoundTrip(t, data, read), read); string(written) != string(data) {
			t.Errorf("%s came back as %s: %v", data, written, err)
		}
	}
}

func TestAProblemNamesItsPlaceAndRule(t *testing.T) {
	edited := func(edits ...string) string { return string(shapetest.Edit(t, []byte(valid), edits...)) }
	for data, want := range map[string]string{
		edited("schema", "2"):                        "doc.schema: invalid: must be 1",
		edited("Status", `"read"`):                   "doc: unknown_field: must have no key but schema, status, at, reason, share, parent, repos, never, done, and its key number 10 is another",
		edited("at", ""):                             "doc.at: required",
		edited("at", `"2027-02-30T00:00:00.000Z"`):   "doc.at: invalid: must be a real instant",
		edited("reason", `"why"`):                    "doc.reason: invalid: must be other than null exactly when status is failed",
		edited("reason", `"😀😀"`):                     "doc.reason: invalid: must have 1 to 3 characters",
		edited("share", ""):                          "doc.share: required: must be present exactly when reason is null",
		edited("share", "null"):                      "doc.share: invalid: must be of type number",
		edited("share", "1e999"):                     "doc.share: invalid",
		edited("parent", "0.5"):                      "doc.parent: invalid",
		edited("parent", "9007199254740992"):         "doc.parent: invalid",
		edited("repos", "[]"):                        "doc.repos: invalid: must have at least 1",
		edited("repos", "[1]"):                       "doc.repos[0]: object_required",
		edited("repos.0.name", `".."`):               "doc.repos[0].name: invalid",
		edited("repos.0.name", `"a\n"`):              "doc.repos[0].name: invalid: must match",
		edited("repos.1", "{}", "repos.2", "{}"):     "doc.repos: oversized",
		edited("never", "{}"):                        "doc.never: invalid",
		edited("done", "true"):                       "doc.done: invalid: must be false",
		valid[:len(valid)-1] + `,"d\u006fne":false}`: "doc.done: invalid: must be given once",
		valid + "{}":                                 "doc: invalid_json",
		valid[:40]:                                   "doc: invalid_json",
		"{\n\"done\":false,}":                        "doc: invalid_json: must be one JSON value in UTF-8, which it stops being after byte 14, on line 2",
		"{1:2}":                                      "doc: invalid_json",
		"":                                           "doc: invalid_json: must be one JSON value in UTF-8, and is empty",
		valid + strings.Repeat(" ", 1000):            "doc: oversized",
	} {
		_, err := read([]byte(data))
		if _, listed := errors.AsType[shape.Problems](err); !listed || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v, want %s", data, err, want)
		}
	}
}

func TestScreening(t *testing.T) {
	for _, text := range []string{"Ran the tests.", "Used functions.exec", "Keeping the spinner (for now), 12345 times", "well-made code base"} {
		if !shape.IsScreened(text) {
			t.Errorf("%q is refused", text)
		}
	}
	for _, text := range []string{
		"ab", " abc", "abc ", "a/b/c", "see main.go", "my API-key", "ghp_x", "sk-abcdefghijkl", "Tokens", "the PIN is", "code ab-1", "123456", "123 456",
		"ABCD-EFGH", strings.Repeat("a", 24), strings.Repeat("z", 32), strings.Repeat("z ", 60) + "z",
	} {
		if shape.IsScreened(text) {
			t.Errorf("%q passes", text)
		}
	}
}

func FuzzRead(f *testing.F) { shapetest.Fuzz(f, read, shapetest.RoundTrip(f, []byte(valid), read)) }

func TestASurveyListsEveryProblemAndNoneThatFollowsFromAnother(t *testing.T) {
	root := shape.Root("doc")
	shape.Survey[sample](root, shapetest.Edit(t, []byte(valid),
		"reason", "7", "repos.0", `{"owner":"-","name":".."}`, "repos.1", "1", "repos.2", "1", "repos.3", "1", "done", "true"))
	var got []string
	problems, _ := errors.AsType[shape.Problems](root.Err())
	for _, problem := range problems {
		got = append(got, problem.Field+" "+string(problem.Code))
	}
	want := "doc.reason invalid, doc.repos[0].owner invalid, doc.repos[0].name invalid, doc.repos[1] object_required, doc.repos invalid, doc.done invalid"
	if strings.Join(got, ", ") != want {
		t.Errorf("got %q", got)
	}
}
