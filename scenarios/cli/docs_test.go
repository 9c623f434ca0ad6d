package cli_test

import (
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"ahub/protocol/config"
	"ahub/protocol/tool"
	"ahub/scenarios/hubtest"
)

func page(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile("../../docs/" + name)
	must(t, err)
	return string(content)
}

// commandsBelow returns the runnable commands at or below path, as the help lists them.
func commandsBelow(p *hubtest.Project, path string) (commands []string) {
	listing := p.Run(strings.Fields("help " + path)...)
	for _, match := range regexp.MustCompile(`(?m)^  ([a-z]+(?: [a-z]+)?)  `).FindAllStringSubmatch(listing, -1) {
		commands = append(commands, commandsBelow(p, path+" "+match[1][strings.LastIndex(match[1], " ")+1:])...)
	}
	if len(commands) == 0 {
		return []string{strings.TrimSpace(path)}
	}
	return commands
}

func TestEveryCommandIsDocumented(t *testing.T) {
	t.Parallel()
	p := hubtest.New(t, "")
	equal(t, "bare ahub", p.Run(), p.Run("help"))
	matches(t, p.Run("version"), `^ahub \S+ \(protocol \d+\)$`)
	commands := commandsBelow(p, "")
	contains(t, strings.Join(commands, ";"), "status;", "queue resolve;", "task propose;")
	for _, command := range commands {
		if !regexp.MustCompile("(?m)^\\| `ahub " + command + "[ `]").MatchString(page(t, "cli.md")) {
			t.Errorf("docs/cli.md lacks ahub %s", command)
		}
	}
}

func TestEveryConfigKeyIsDocumentedWithItsDefault(t *testing.T) {
	for _, key := range config.Keys() {
		row := regexp.MustCompile("(?m)^\\| `" + regexp.QuoteMeta(key) + "` \\| `([^`]+)`").FindStringSubmatch(page(t, "config.md"))
		if row == nil {
			t.Fatalf("docs/config.md lacks %s", key)
		}
		file := `{"` + strings.ReplaceAll(key, ".", `":{"`) + `":` + row[1] + strings.Repeat("}", 1+strings.Count(key, "."))
		if got, _, err := config.Parse(config.File{Data: []byte(file)}); err != nil || !reflect.DeepEqual(got, config.Default()) {
			t.Errorf("%s is not the default: %v", file, err)
		}
	}
}

func TestEveryToolIsDocumentedWithItsArguments(t *testing.T) {
	for _, described := range tool.All() {
		row := regexp.MustCompile("(?m)^\\| `" + described.Name + "` \\|.*").FindString(page(t, "tools.md"))
		for argument := range described.Input.Properties {
			if !strings.Contains(row, "`"+argument+"`") {
				t.Errorf("docs/tools.md lacks %s of %s", argument, described.Name)
			}
		}
	}
}
