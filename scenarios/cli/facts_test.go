package cli_test

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/shirou/gopsutil/v4/process"

	"ahub/protocol/event"
	"ahub/protocol/tool"
	"ahub/scenarios/hubtest"
)

func TestTheFlagSelectsTurnFreeModeAndARunningHubIsReported(t *testing.T) {
	t.Parallel()
	p := hubtest.New(t, "").Up()
	contains(t, p.Run("status"), "advisory mode")
	contains(t, p.Refused("up", "--turn-free"), "already running in advisory mode", "ahub kill")
	p.Write(".agenthub/config.json", `{"coordination": "turn-free"}`)
	contains(t, p.Try("up").Stderr, "the running hub is advisory")
	p.Stop()
	p.Write(".agenthub/config.json", `{"coordination": "advisory"}`)
	contains(t, p.Run("up", "--turn-free"), "is up in turn-free mode")
	contains(t, p.Run("up"), "is already running in turn-free mode")
	equal(t, "mode", p.Status().Coordination, "turn-free")
	contains(t, p.Run("cohorts")+p.Run("lost"), "No cohorts", "No lost edits")
	equal(t, "empty lists", p.Run("cohorts", "--json")+p.Run("lost", "--json"), "[]\n[]\n")
}

func TestAnUnknownModeIsAdvisoryWithAWarning(t *testing.T) {
	t.Parallel()
	p := hubtest.New(t, `{"coordination": "turn-free"}`)
	p.Write(".agenthub/config.local.json", `{"coordination": "silent"}`)
	contains(t, p.Try("up").Stderr, `coordination is "silent"`, "advisory")
	contains(t, p.Run("logs"), `coordination is "silent"`)
	equal(t, "mode", p.Status().Coordination, "advisory")
}

func TestAnEditIsShownOnceAndOnlyInTurnFreeMode(t *testing.T) {
	inBothModes(t, func(t *testing.T, tm *team) {
		t.Helper()
		tm.ann.replace("shared.txt", "second", "ann's line")
		lacks(t, tm.ann.catchUp(), "+ann's line")
		heard := tm.bob.catchUp()
		if tm.Status().Coordination == "advisory" {
			equal(t, "context", heard, "")
			return
		}
		contains(t, heard, "shared.txt (changed by ann)", "-second\n", "+ann's line\n")
		equal(t, "times shown", strings.Count(heard, "+ann's line"), 1)
		matches(t, tm.Run("status"), `^bob .*facts by hook`)
	})
}

func TestFactsNeedNeitherSnapshotsNorGit(t *testing.T) {
	tm := committed(t, `"coordination": "turn-free", "snapshots": {"enabled": false},`, "")
	tm.sh("rm -rf .git; mkdir dir")
	tm.start("shared.txt", "dir")
	tm.ann.shell("echo more >>shared.txt; echo new >dir/new.txt")
	contains(t, tm.bob.idle(), "shared.txt (attribution unknown)", "+more", "dir/new.txt")
}

func TestOneLineOfACRLFFileIsOneLineOfTheFact(t *testing.T) {
	tm := turnFreeTeam(t, `printf 'one\r\ntwo\r\nthree\r\n' >crlf.txt`, "crlf.txt")
	tm.ann.replace("crlf.txt", "two", "2")
	contains(t, tm.bob.idle(), "(changed by ann):\n@@ -1,3 +1,3 @@\n one\n-two\n+2\n three\n")
}

func TestABranchSwitchOf500FilesIsOneBoundedFact(t *testing.T) {
	tm := turnFreeTeam(t, `mkdir src; fill() { for i in $(seq 500); do seq -f "$1 $i %g" 40 >src/$i.txt; done; }
		fill other; git add -A; git commit -qm other; git branch other; fill first`, "src")
	for i := range 10 {
		tm.bob.read(fmt.Sprintf("src/%d.txt", i+1))
	}
	tm.ann.shell("git checkout -q other")
	heard := tm.bob.catchUp()
	contains(t, heard, "src/1.txt (attribution unknown)", "Changed beyond what fits here", "src/9.txt")
	equal(t, "facts", strings.Count(heard, "What changed in shared files"), 1)
	equal(t, "changed lines", strings.Count(heard, "\n-first")+strings.Count(heard, "\n+other"), 60)
	equal(t, "it is short", len(heard) < 2500, true)
}

func TestANoLongerTrackedNoticeIsOfferedUntilItIsReadBack(t *testing.T) {
	const notice = "No longer tracked, so read them again before you edit them: 1.txt"
	tm := turnFreeTeam(t, "for i in $(seq 65); do echo $i >$i.txt; done", "shared.txt")
	for i := range 65 {
		lacks(t, tm.bob.read(fmt.Sprint(i+1, ".txt")), notice)
	}
	tm.bob.deaf = true
	contains(t, tm.bob.idle(), notice)
	tm.bob.deaf = false
	hubtest.Eventually(t, "it is offered again", func() bool { return strings.Contains(tm.bob.idle(), notice) })
	tm.ann.replace("shared.txt", "second", "ann's line")
	next := tm.bob.idle()
	contains(t, next, "+ann's line")
	lacks(t, next, notice)
}

func TestReadbackReadsOnlyTheEndOfA100MBTranscript(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux counts the bytes that a process reads")
	}
	tm := turnFreeTeam(t, "", "shared.txt")
	hub := &process.Process{Pid: int32(tm.Status().PID)}
	bytesReadFor := func(line string) uint64 {
		before, err := hub.IOCounters()
		must(t, err)
		acks := len(eventsOf[event.FactAck](tm.t, tm.Project))
		tm.sh("echo " + line + " >>shared.txt")
		contains(t, tm.bob.catchUp(), "+"+line)
		equal(t, "readbacks", len(eventsOf[event.FactAck](tm.t, tm.Project)), acks+1)
		after, err := hub.IOCounters()
		must(t, err)
		return after.ReadBytes - before.ReadBytes
	}
	short := bytesReadFor("short")
	tm.bob.transcript += ".resumed"
	must(t, os.WriteFile(tm.bob.transcript, []byte(strings.Repeat(`{"type":"other","text":"`+strings.Repeat("x", 10_000)+"\"}\n", 10_000)), 0o600))
	if first, later := bytesReadFor("resumed"), bytesReadFor("long"); short == 0 || first > 5<<20 || later > short+16<<10 {
		t.Fatalf("the hub read %d bytes with a short transcript, and %d and then %d with a long one", short, first, later)
	}
}

func TestDeniedFilesAndLinksNeverShowTheirText(t *testing.T) {
	outside := t.TempDir()
	tm := committed(t, `"coordination": "turn-free", "local": {"deny": ["vault/"]},`, fmt.Sprintf(
		"mkdir vault; touch .env vault/a %[1]q/a; ln -s %[1]q away; ln -s .env link; ln -s vault alias", outside))
	tm.start(".", ".env", "vault/a", "away/a", "link", "alias/a", ".git/description")
	for _, file := range []string{".env", "vault/a", "away/a", "link", "alias/a", ".git/description"} {
		tm.bob.read(file)
		tm.ann.write(file, "canary in "+file+"\n")
	}
	tm.ann.shell("ln -sf vault/a link; echo visible >>shared.txt")
	heard := tm.bob.catchUp()
	contains(t, heard, "shared.txt", "binary or too large to show (attribution unknown); read them if they matter to you: link")
	tm.bob.shell(": >.env; : >vault/a; : >away/a; : >.git/description")
	heard += tm.bob.catchUp() + tm.ann.catchUp()
	lacks(t, heard+tm.Run("logs")+tm.Run("export"), "canary")
	equal(t, "cases", len(tm.lost()), 0)
}

func TestBinaryAndLargeFilesAndPipesAreNamedWithoutTheirText(t *testing.T) {
	tm := turnFreeTeam(t, "touch binary latin large pipe", "binary", "latin", "large", "pipe")
	tm.ann.shell(`printf 'canary\0' >binary; printf 'canary\351\n' >latin; yes canary | head -c 262145 >large; rm pipe; mkfifo pipe`)
	heard := tm.bob.catchUp()
	contains(t, heard, "binary or too large to show (attribution unknown); read them if they matter to you: binary, large, latin, pipe")
	lacks(t, heard, "canary")
}

func TestAnUnchangedBoundaryStartsNoProcessForNamedFiles(t *testing.T) {
	tm := committed(t, `"coordination": "turn-free",`, "")
	wrappers := t.TempDir()
	tm.sh(fmt.Sprintf(`cd %q; printf '#!/bin/sh\necho "$*" >>"$0.log"\nexec "%%s" "$@"\n' "$(command -v git)" >git; chmod +x git`, wrappers))
	tm.Env = append(tm.Env, "PATH="+wrappers+":"+os.Getenv("PATH"))
	tm.start("shared.txt", "not/there/yet.txt")
	runs := func() int {
		log, err := os.ReadFile(wrappers + "/git.log")
		must(t, err)
		return strings.Count(string(log), "\n")
	}
	before := runs()
	tm.ann.replace("shared.txt", "second", "ann's line")
	contains(t, tm.bob.catchUp(), "+ann's line")
	equal(t, "runs of git", runs(), before)
	tm.bob.hub(tool.TaskAccept, args{"id": 2, "plan": args{"paths": []string{"shared.txt", "*.go"}}})
	tm.bob.catchUp()
	before = runs()
	tm.bob.idle()
	equal(t, "runs of git for a glob, at two boundaries", runs(), before+2)
}
