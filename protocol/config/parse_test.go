package config_test

import (
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"ahub/protocol/codec"
	"ahub/protocol/config"
)

func parse(text string) (config.Config, []string, error) {
	return config.Parse(config.File{Name: "config.json", Data: []byte(text)})
}

func TestFilesAsPeopleSaveThemReadAsTheCleanOne(t *testing.T) {
	const clean = "{\n\"batch_ms\": 0,\n\"queue_cap\": 5000000,\n\"claude\": {\"delivery\": \"channel\"}\n}"
	want := config.Default()
	want.BatchMs, want.QueueCap, want.Claude.Delivery = 0, 5_000_000, config.DeliverByChannel
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"clean":           clean,
		"byte order mark": "\ufeff" + clean,
		"UTF-16":          utf16,
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"comments":        "/* mine */" + strings.ReplaceAll(clean, "\n", " // caf\xe9\n") + "// end",
		"trailing commas": strings.ReplaceAll(clean, "}", ",}"),
		"upper case":      strings.ToUpper(clean),
		"camel case":      strings.ReplaceAll(clean, "_ms", "Ms"),
		"quoted number":   strings.ReplaceAll(clean, "5000000", `"5000000"`),
		"exponent":        strings.ReplaceAll(clean, "5000000", "5e6"),
		"equal duplicate": strings.Replace(clean, "{", `{"BATCH_MS": 0.0,`, 1),
		"nulls":           strings.Replace(clean, "{", `{"limits": null, "max_hops": null,`, 1),
	} {
		if got, warnings, err := parse(text); err != nil || len(warnings) > 0 || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %q, %v", name, got, warnings, err)
		}
	}
}

func TestFilesThatChangeNothing(t *testing.T) {
	defaults, err := codec.Marshal(config.Default())
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{"", "\ufeff\r\n", "// later", "{}", string(defaults)} {
		if got, warnings, err := parse(text); err != nil || len(warnings) > 0 || !reflect.DeepEqual(got, config.Default()) {
			t.Errorf("%q: got %+v, %q, %v", text, got, warnings, err)
		}
	}
}

func TestLaterFileWinsKeyByKey(t *testing.T) {
	got, _, err := config.Parse(
		config.File{Data: []byte(`{"limits": {"sender_per_min": 1, "pair_per_min": 2}}`)},
		config.File{Data: []byte(`{"limits": {"pair_per_min": 0}}`)})
	want := config.Default().Limits
	want.SenderPerMin, want.PairPerMin = 1, 0
	if err != nil || got.Limits != want {
		t.Errorf("got %+v, %v", got.Limits, err)
	}
}

func TestErrorsNameThePlaceAndTheFix(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"batch_ms\": 1\n\"batch_max\": 2}":    "config.json, line 3, column 1",
		"{\n\"batch_ms\": \"1.000\"}":              `config.json, line 2: batch_ms is "1.000"; make it a whole number from 0 to 2147483647, without quotes`,
		`{"batch_ms": 1.5}`:                        "batch_ms is 1.5; make it a whole number",
		`{"batch_ms": 1e400}`:                      "batch_ms is 1e400; make it a whole number",
		`{"queue_cap": 0}`:                         "queue_cap is 0; make it a whole number from 1",
		`{"limits": {"pair_per_min": -1}}`:         "limits.pair_per_min is -1",
		`{"limits": false}`:                        "limits is false; make it an object",
		`{"claude": {"delivery": "pigeon"}}`:       `make it "hooks" or "channel"`,
		"{\"batch_ms\": 1,\n\"batchMs\": 2}":       "line 2: batch_ms is also set on line 1",
		"[]":                                       "the content is []; make it an object",
		`{"batch_ms":`:                             "correct the JSON",
		strings.Repeat(" ", config.MaxFileBytes+1): "larger than the limit",
	} {
		if _, _, err := parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func TestUnknownKeysAreWarnings(t *testing.T) {
	file := config.File{Name: "c.json", Data: []byte("{\"mlx\": {}, \"codex_bin\": [],\n\"qeue_cap\": 1,\n\"pair_per_min\": 1}")}
	got, warnings, err := config.Parse(file, config.File{Data: []byte(`{"MLX": {}}`)})
	want := []string{
		`c.json, line 2: unknown key "qeue_cap" is ignored; the nearest known key is queue_cap`,
		`c.json, line 3: unknown key "pair_per_min" is ignored; the nearest known key is pair_per_min, inside the "limits" block`,
		"not supported by this version, and ignored: mlx, codex_bin",
	}
	if err != nil || !reflect.DeepEqual(warnings, want) || !reflect.DeepEqual(got, config.Default()) {
		t.Errorf("got %+v, %q, %v", got, warnings, err)
	}
}

func TestADeniedPathWithANoBreakSpaceIsPointedOut(t *testing.T) {
	got, warnings, err := parse(`{"local": {"deny": ["my plans", "our\u00a0plans"]}}`)
	if err != nil || len(got.Local.Deny) != 2 || len(warnings) != 1 || !strings.Contains(warnings[0], `"our\u00a0plans"`) {
		t.Errorf("got %q, %q, %v", got.Local.Deny, warnings, err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`{"batch_ms": 1, "limits": {"pair_per_min": 2,}, /* c */ "claude": {"delivery": "HOOKS"}}`)
	f.Fuzz(func(t *testing.T, text string) {
		first, _, _ := parse(text)
		clean, err := codec.Marshal(first)
		if err != nil {
			t.Fatal(err)
		}
		if again, _, err := parse(string(clean)); err != nil || !reflect.DeepEqual(first, again) {
			t.Errorf("%s read back as %+v, %v", clean, again, err)
		}
	})
}

func FuzzParseBudget(f *testing.F) {
	f.Add([]byte(`{"id": "a", "kind": "TASK", "taskId": 1, "peers": ["Pi"], "limits": {"model_calls": 8, "tokens": 1e3,}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		terms, err := config.ParseBudget(config.File{Name: "b.json", Data: data})
		if err != nil && !strings.HasPrefix(err.Error(), "b.json") {
			t.Fatalf("the error names no file: %v", err)
		}
		for unit, limit := range terms.Limits {
			if limit < 0 {
				t.Fatalf("the limit of %s is %d", unit, limit)
			}
		}
	})
}
