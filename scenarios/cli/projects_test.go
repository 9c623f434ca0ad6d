package cli_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"ahub/protocol/control"
	"ahub/scenarios/hubtest"
)

type listedProject struct {
	ID      string          `json:"id"`
	Root    string          `json:"root"`
	State   string          `json:"state"`
	Problem string          `json:"problem"`
	Status  *control.Status `json:"status"`
}

// projectsOfOneUser returns projects that share a home directory.
func projectsOfOneUser(t *testing.T, n int) (projects []*hubtest.Project) {
	t.Helper()
	t.Parallel()
	home := t.TempDir()
	for range n {
		p := hubtest.New(t, "")
		p.Env = append(p.Env, "HOME="+home)
		projects = append(projects, p)
	}
	return projects
}

// awaitListed waits, since on a busy machine a sound hub can miss a listing's deadline.
func awaitListed(t *testing.T, from *hubtest.Project, root, state string) (found listedProject) {
	t.Helper()
	hubtest.Eventually(t, root+" is listed as "+state, func() bool {
		return slices.ContainsFunc(hubtest.JSON[[]listedProject](from, "status", "--all"), func(listed listedProject) bool {
			found = listed
			return listed.Root == root && listed.State == state
		})
	})
	return found
}

// suspend stops the project's hub until resume is called or the test ends.
func suspend(t *testing.T, p *hubtest.Project) (pid int, resume func()) {
	t.Helper()
	pid = p.Status().PID
	hub, err := os.FindProcess(pid)
	must(t, err)
	must(t, hub.Signal(syscall.SIGSTOP))
	resume = func() { _ = hub.Signal(syscall.SIGCONT) }
	t.Cleanup(resume)
	return pid, resume
}

func TestHubsThatStartAtOnceAreAllListed(t *testing.T) {
	projects := projectsOfOneUser(t, 3)
	here := projects[0]
	contains(t, here.Run("projects"), "No projects yet")
	equal(t, "an empty list", strings.TrimSpace(here.Run("projects", "--json")), "[]")
	var starts sync.WaitGroup
	for _, p := range slices.Concat(projects, projects) {
		starts.Go(func() {
			if result := p.Try("up"); result.Status != 0 {
				t.Error(result.Stderr)
			}
		})
	}
	starts.Wait()
	equal(t, "projects", len(hubtest.JSON[[]listedProject](here, "projects")), len(projects))
	for _, p := range projects {
		listed := awaitListed(t, here, p.Dir, "running")
		equal(t, "its pid", listed.Status.PID, p.Status().PID)
		equal(t, "the hub of its id", hubtest.JSON[control.Status](here, "status", "--project", listed.ID).Root, p.Dir)
		matches(t, here.Run("projects"), "^"+listed.ID+" .* "+p.Dir+"$")
	}
}

func TestProjectsAreListedInEveryStateAndRemoved(t *testing.T) {
	projects := projectsOfOneUser(t, 3)
	here, frozen, deleted := projects[0].Up(), projects[1].Up(), projects[2].Up()
	deleted.Stop()
	id := awaitListed(t, here, deleted.Dir, "stopped").ID
	here.Run("projects", "remove", id)
	lacks(t, here.Run("projects"), id)
	contains(t, deleted.Read(".agenthub/state/hub.log"), "STOP")
	contains(t, here.Refused("status", "--project", id), "no project has the id", "ahub projects")
	contains(t, here.Refused("projects", "remove", "../"+id), "no project has the id")

	deleted.Up().Stop()
	must(t, os.RemoveAll(deleted.Dir))
	contains(t, here.Refused("up", "--project", id), "no longer a project", "ahub projects remove "+id)
	_, resume := suspend(t, frozen)
	silent := awaitListed(t, here, frozen.Dir, "silent")
	contains(t, here.Run("status", "--all"), "may be suspended", "ahub doctor --project "+silent.ID, "(missing)", "ahub projects remove "+id)
	contains(t, here.Refused("projects", "remove", silent.ID), "is running", "ahub kill --project "+silent.ID)
	resume()

	here.Write(silent.ID+"/file", "")
	equal(t, "a directory named like an id", hubtest.JSON[control.Status](here, "status", "--project", silent.ID).Root, here.Dir)
}

func TestHubRunsWithNowhereToListIt(t *testing.T) {
	p := projectsOfOneUser(t, 1)[0]
	p.Write("home/.local", "a file, so that not even root can write below it")
	absent := filepath.Join(p.Dir, "absent")
	for _, home := range []string{"", absent, filepath.Join(p.Dir, "home")} {
		p.Env = append(p.Env, "HOME="+home)
		p.Up()
		contains(t, p.Refused("projects"), "XDG_STATE_HOME")
		p.Stop()
	}
	_, err := os.Stat(absent)
	equal(t, "a missing home stays so", os.IsNotExist(err), true)
	p.Env = append(p.Env, "XDG_STATE_HOME="+t.TempDir())
	awaitListed(t, p.Up(), p.Dir, "running")
}

func TestAgenthubInHomeMarksNoProject(t *testing.T) {
	p := projectsOfOneUser(t, 1)[0]
	p.Write("home/.agenthub/registry.db", "")
	p.Write("home/code/file", "")
	p.Env = append(p.Env, "HOME="+filepath.Join(p.Dir, "home"))
	equal(t, "the project", hubtest.JSON[control.Status](p.Up(), "status", "--project", "home/code").Root, p.Dir)
}

func TestDemoIsNotListed(t *testing.T) {
	p := projectsOfOneUser(t, 1)[0]
	p.Run("demo")
	contains(t, p.Run("projects"), "No projects yet")
}

func TestAgentsShellSeesNoOtherProjects(t *testing.T) {
	p := projectsOfOneUser(t, 1)[0].Up()
	id := awaitListed(t, p, p.Dir, "running").ID
	for _, command := range []string{"projects", "projects remove " + id, "status --all", "status --project " + id, "doctor --orphans --kill", "uninstall --purge"} {
		cmd := p.Command(strings.Fields(command)...)
		cmd.Env = append(cmd.Env, "AGENTHUB_PEER_ID=claude")
		result := p.Wait(cmd)
		equal(t, "the output of "+command, result.Stdout, "")
		contains(t, result.Stderr, "is for a person")
	}
}
