package cli_test

import (
	"strings"
	"testing"
)

func TestBashCompletesFromTheGrammar(t *testing.T) {
	p := projectsOfOneUser(t, 1)[0]
	const tab = `eval "$(ahub completion bash)"; COMP_WORDS=(ahub "$@"); COMP_CWORD=$#; _ahub; echo "${COMPREPLY[@]}"`
	for line, want := range map[string]string{
		"doc": "doctor", "kee": "", "task prop": "propose", "help task prop": "propose", "--project task stat": "status",
		"uninstall --pu": "--purge", "projects --js": "--json", "completion ": "bash zsh fish", "claude -- --he": "", "status --project ": "",
	} {
		result := p.Wait(p.Program("bash", append([]string{"-c", tab, "bash"}, strings.Split(line, " ")...)...))
		equal(t, "the completion of "+line, strings.TrimSpace(result.Stdout+result.Stderr), want)
	}
	contains(t, p.Refused("completion", "csh"), "bash")
}
