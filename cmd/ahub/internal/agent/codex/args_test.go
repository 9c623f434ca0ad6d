package codex

import (
	"reflect"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
)

func TestArgumentsGoWhereTheyTakeEffect(t *testing.T) {
	for _, c := range []struct {
		args     string
		headless bool
		want     commandLine
	}{
		{"-c a=1 -cb=2 --enable=x --novel -i -c resume", false, commandLine{server: []string{"--config=a=1", "--config=b=2", "--enable=x"}}},
		{"-C sub -- -c", false, commandLine{namesDir: true}},
		{"-m big --sandbox read-only hello", true, commandLine{overrides: overrides{Model: "big", Sandbox: "read-only"}, prompt: "hello"}},
		{"resume --last hello", true, commandLine{resume: lastThread, prompt: "hello"}},
		{"resume 0123", true, commandLine{resume: "0123"}},
	} {
		if got, err := parseArgs(strings.Fields(c.args), c.headless); err != nil || !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, %v; want %+v", c.args, got, err, c.want)
		}
	}
}

func TestArgumentsWithNoEffectAreRefused(t *testing.T) {
	for args, want := range map[string]string{
		"-p work":    "-c key=value",
		"--novel":    "cannot take --novel",
		"resume":     "resume --last",
		"exec hello": "one prompt",
		"-m":         "needs a value",
	} {
		if _, err := parseArgs(strings.Fields(args), true); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q in it", args, err, want)
		}
	}
}

func TestAwkwardPathsSurviveAsTOML(t *testing.T) {
	const path = "/a b/it's \"$HOME\"\\\n=é"
	args, err := hubArgs(path, []string{"DIR=" + path})
	if err != nil {
		t.Fatal(err)
	}
	var got struct {
		Servers map[string]mcpServer `toml:"mcp_servers"`
	}
	if err := toml.Unmarshal([]byte(strings.TrimPrefix(args[0], "--config=")), &got); err != nil {
		t.Fatal(err)
	}
	if server := got.Servers["agent-hub"]; server.Command != path || server.Env["DIR"] != path {
		t.Errorf("%s reads back as %+v", args[0], server)
	}
}

func FuzzOnlyOptionsReachTheAppServer(f *testing.F) {
	f.Add("-c a=1 -cb=2 --enable x --search -m big resume --last -- hello", true)
	f.Fuzz(func(t *testing.T, args string, headless bool) {
		line, _ := parseArgs(strings.Split(args, " "), headless)
		for _, arg := range line.server {
			if !strings.HasPrefix(arg, "--") {
				t.Fatalf("the app-server gets the word %q", arg)
			}
		}
	})
}
