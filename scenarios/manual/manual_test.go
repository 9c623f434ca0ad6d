package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ahub/scenarios/hubtest"
)

func TestMain(m *testing.M) { hubtest.Main(m) }

func TestTheTutorialWorksWithoutAnAccount(t *testing.T) {
	t.Parallel()
	reader := Reader{hubtest.New(t, ""), t}
	for _, command := range Commands(t, Tutorial) {
		if command.NeedsClient() {
			break
		}
		reader.Type(command)
	}
	if len(reader.Board()) == 0 {
		t.Error("the tutorial needs an account before its first task")
	}
}

func TestTheREADMEsCommandsWorkInACheckout(t *testing.T) {
	t.Parallel()
	p := hubtest.New(t, "")
	// The Go tool keeps its caches and settings, and ahub its throwaway home.
	tool := p.Program("go", "env", "GOENV", "GOCACHE", "GOPATH", "GOMODCACHE")
	tool.Env = os.Environ()
	places := strings.Split(p.Wait(tool).Stdout, "\n")
	for i, name := range tool.Args[2:] {
		p.Env = append(p.Env, name+"="+places[i])
	}
	p.Env = append(p.Env, "CGO_ENABLED=0", "GOBIN="+t.TempDir())
	checkout := *p // p stops only the hub of its own directory
	checkout.Dir = filepath.Dir(README)

	for _, command := range Commands(t, README) {
		if command.Line == "make test" { // which is running now
			hubtest.Contains(t, Text(t, "../../.ci/run"), "\nmake test\n")
			command = Command{Line: "make -s -n test", Output: []string{"go test … ./..."}}
		}
		if command.NeedsCheckout() {
			Reader{&checkout, t}.Type(command)
		}
	}
}

func TestACommandInProseIsAlsoInABlock(t *testing.T) {
	for _, page := range []string{README, Tutorial} {
		commands := Commands(t, page)
		for _, span := range regexp.MustCompile("`((?:ahub|make|go|git) [^`]+)`").FindAllStringSubmatch(Text(t, page), -1) {
			if !slices.ContainsFunc(commands, func(c Command) bool { return strings.HasPrefix(c.Line+" ", span[1]+" ") }) {
				t.Errorf("%s names %s, which no test runs", page, span[0])
			}
		}
	}
}

func TestOtherOutputThanThePagesIsNoticed(t *testing.T) {
	command := Command{Output: []string{"task #1 (pid …)", "done."}}
	for printed, want := range map[string]bool{
		"task #1 (pid 7)\ndone.\n": true, "task #2 (pid 7)\ndone.\n": false, "task #1 (pid 7)\ndone!\n": false, "task #1 (pid 7)\ndone.\nmore\n": false,
	} {
		if command.Shows(printed) != want {
			t.Errorf("%q: want %t", printed, want)
		}
	}
}

func TestTheREADMEListsEveryPageAndEveryLinkLeadsSomewhere(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range pages {
		if !strings.Contains(Text(t, README), "(docs/"+filepath.Base(page)+")") {
			t.Errorf("README.md has no link to %s", page)
		}
	}
	for _, page := range append(pages, README, "../../CONTRIBUTING.md") {
		for _, link := range regexp.MustCompile(`\]\(([^):#]+\.\w+)(?:#([^)]+))?\)`).FindAllStringSubmatch(Text(t, page), -1) {
			target, err := os.ReadFile(filepath.Join(filepath.Dir(page), link[1]))
			if err != nil || link[2] != "" && !slices.Contains(anchors(string(target)), link[2]) {
				t.Errorf("%s has a dead link: %s", page, link[0])
			}
		}
	}
}

func anchors(page string) (all []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page, -1) {
		plain := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		all = append(all, strings.ReplaceAll(plain, " ", "-"))
	}
	return all
}
