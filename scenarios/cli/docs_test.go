package cli_test

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"ahub/protocol/config"
	"ahub/protocol/routing"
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
	for _, match := range regexp.MustCompile(`(?m)^  ([a-z][a-z-]*(?: [a-z]+)*)  `).FindAllStringSubmatch(listing, -1) {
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
	contains(t, strings.Join(commands, ";"), "status;", "check-path;", "queue resolve;", "task propose;")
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

func TestEveryRoutingKeyIsDocumentedWithItsDefault(t *testing.T) {
	for _, key := range routing.Keys() {
		listed := regexp.MustCompile(`^classes\.\w+`).ReplaceAllString(key, "classes.CLASS")
		row := regexp.MustCompile("(?m)^\\| `" + regexp.QuoteMeta(listed) + "` \\| `([^`]+)`").FindStringSubmatch(page(t, "config.md"))
		if row == nil {
			t.Fatalf("docs/config.md lacks %s", key)
		}
		if got, _, err := routing.Parse("", []byte(key+" = "+row[1])); err != nil || !reflect.DeepEqual(got, routing.Default()) {
			t.Errorf("%s is not the default of %s: %v", row[1], key, err)
		}
	}
}

// inSource returns the matches of pattern in a package of protocol/, since Go cannot list a
// package's types at run time.
func inSource(t *testing.T, pkg, pattern string) [][]string {
	t.Helper()
	files, err := filepath.Glob("../../protocol/" + pkg + "/*.go")
	must(t, err)
	var source []byte
	for _, file := range files {
		content, err := os.ReadFile(file)
		must(t, err)
		source = append(source, content...)
	}
	found := regexp.MustCompile(pattern).FindAllStringSubmatch(string(source), -1)
	if found == nil {
		t.Fatalf("nothing in protocol/%s matches %s", pkg, pattern)
	}
	return found
}

func TestEveryEventIsDocumentedWithItsFields(t *testing.T) {
	for _, method := range inSource(t, "event", `func \((\w+)\) Type\(\) string \{ return "(\w+)" \}`) {
		row := regexp.MustCompile("(?m)^\\| `" + method[2] + "` \\|.*").FindString(page(t, "events.md"))
		declared := method[1]
		if underlying := inSource(t, "event", `type `+declared+` (\w+)`)[0][1]; underlying != "struct" {
			declared = underlying
		}
		fields := inSource(t, "event", `type `+declared+` struct \{[^}]*`)[0][0]
		for _, field := range regexp.MustCompile(`json:"(\w+)(,omit)?`).FindAllStringSubmatch(fields, -1) {
			if name := "`" + field[1] + "`"; !strings.Contains(row, name) || field[2] != "" && !strings.Contains(row, name+"?") {
				t.Errorf("docs/events.md lacks %s of %s, or its question mark", name, method[2])
			}
		}
	}
}

func TestEveryOpIsDocumented(t *testing.T) {
	for _, method := range inSource(t, "control", `Op\(\) string \{ return "(\w+)" \}`) {
		if !strings.Contains(page(t, "protocol.md"), "`"+method[1]+"`") {
			t.Errorf("docs/protocol.md lacks %s", method[1])
		}
	}
}
