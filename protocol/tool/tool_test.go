package tool_test

import (
	"strings"
	"testing"

	"ahub/protocol/codec"
	"ahub/protocol/tool"
)

// translate returns the request that a call becomes, as JSON, or why it is refused.
func translate(t *testing.T, name, args string) string {
	t.Helper()
	for _, candidate := range tool.All() {
		if candidate.Name != name {
			continue
		}
		command, err := candidate.Command([]byte(args))
		if err != nil {
			return err.Error()
		}
		encoded, err := codec.Marshal(command)
		if err != nil {
			t.Fatal(err)
		}
		return string(encoded)
	}
	t.Fatalf("there is no tool %s", name)
	return ""
}

func TestArgumentsAsModelsWriteThem(t *testing.T) {
	for _, c := range []struct{ tool, args, want string }{
		{tool.Send, `{"text": "hi", "to": "codex", "reply_to": null}`, `{"text":"hi","to":["codex"]}`},
		{tool.Send, `{"text": "hi", "to": [ ], "reply_to": { }}`, `{"text":"hi"}`},
		{tool.Inbox, ``, `{"route":"inbox"}`},
		{tool.Inbox, `null`, `{"route":"inbox"}`},
		{tool.Inbox, `{"wait_s": "1.5"}`, `{"route":"inbox","waitMs":1500}`},
		{tool.TaskShow, `{"id": 3.0}`, `{"task":3}`},
		{tool.TaskShow, `{"id": 3, "diff": true}`, `{"task":3,"maxBytes":30000}`},
		{tool.TaskShow, `{"id": "3"}`, `{"task":3}`},
		{tool.TaskAccept, `{"id": "#3", "plan": {"paths": "a.go", "symbols": null}}`, `{"task":3,"plan":{"paths":["a.go"]}}`},
		{tool.TaskPropose, `{"title": "x", "after": [], "urgent": false}`, `{"title":"x"}`},
		{tool.TaskPropose, `{"title": "x", "after": ["#1", 2], "urgent": "true"}`, `{"title":"x","after":[1,2],"urgent":true}`},
		{tool.TaskPropose, `{"title": "x", "after": 3, "urgent": "false"}`, `{"title":"x","after":[3]}`},

		{tool.TaskPropose, `{"title": "x", "after": ["soon"]}`, `after must be a list of integers, not ["soon"]`},
		{tool.Send, `{"text": " "}`, "text is required and must not be empty"},
		{tool.Send, `{"text": "hi", "to": [1]}`, "to must be a list of strings, not [1]"},
		{tool.Send, `"hi"`, `hub_send must be an object with reply_to, text, to, not "hi"`},
		{tool.Inbox, `{"wait_s": 3601}`, "wait_s must be a number from 0 to 3600, not 3601"},
		{tool.Inbox, `{"wait_s": "NaN"}`, `wait_s must be a number from 0 to 3600, not "NaN"`},
		{tool.TaskShow, `{"id": 1.5}`, "id must be a whole number, not 1.5"},
		{tool.TaskDone, `{"id": 1, "summary": "s", "refs": {"files": "a"}}`, `refs has no "files"; it takes branch, commit, paths, repo`},
	} {
		if got := translate(t, c.tool, c.args); got != c.want {
			t.Errorf("%s %s:\n got %s\nwant %s", c.tool, c.args, got, c.want)
		}
	}
}

// sample returns a value for schema, and a piece of text for each of its leaves.
func sample(name string, schema tool.Schema) (value string, leaves []string) {
	switch schema.Type {
	case "object":
		var members []string
		for key, member := range schema.Properties {
			value, inner := sample(name+"."+key, member)
			members, leaves = append(members, `"`+key+`":`+value), append(leaves, inner...)
		}
		return "{" + strings.Join(members, ",") + "}", leaves
	case "integer", "number":
		return "77", []string{"77"}
	case "array":
		return sample(name, *schema.Items)
	case "boolean":
		return "true", []string{":true"}
	default:
		return `"` + name + `"`, []string{`"` + name + `"`}
	}
}

func TestEveryAdvertisedArgumentReachesTheHub(t *testing.T) {
	for _, described := range tool.All() {
		args, leaves := sample("arg", described.Input)
		request := translate(t, described.Name, args)
		for _, leaf := range leaves {
			choosesCommand := described.Name == tool.TaskShow && leaf == ":true"
			if !choosesCommand && !strings.Contains(request, leaf) {
				t.Errorf("%s drops %s: %s", described.Name, leaf, request)
			}
		}
	}
}

func FuzzACallIsRefusedInWordsOrBecomesARequest(f *testing.F) {
	for _, seed := range []string{
		`{"text": "hi", "to": "ann"}`, `{"id": "#3", "plan": {"paths": "a"}}`, `{"wait_s": "1e1"}`, `{"title": "t", "after": [1, "2"], "urgent": "true"}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, args []byte) {
		for _, candidate := range tool.All() {
			command, err := candidate.Command(args)
			if err == nil {
				if _, err := codec.Marshal(command); err != nil {
					t.Fatalf("%s cannot be sent: %v", candidate.Name, err)
				}
			} else if strings.Contains(err.Error(), "unmarshal JSON") {
				t.Fatalf("%s tells a model of Go's types: %v", candidate.Name, err)
			}
		}
	})
}
