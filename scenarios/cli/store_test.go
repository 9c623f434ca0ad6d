package cli_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ahub/protocol/tool"
	"ahub/scenarios/hubtest"
)

const storeDir = ".agenthub/state/store"

func storeFiles(t *testing.T, p *hubtest.Project, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(p.Dir, storeDir, pattern))
	if err != nil || len(paths) == 0 {
		t.Fatalf("the store has no %s (%v)", pattern, err)
	}
	return paths
}

func storeSum(t *testing.T, p *hubtest.Project, pattern string) (sums string) {
	t.Helper()
	for _, path := range storeFiles(t, p, pattern) {
		data, err := os.ReadFile(path)
		must(t, err)
		sums += fmt.Sprintf("%x\n", sha256.Sum256(data))
	}
	return sums
}

// flip changes a byte of the first text in a file of the store.
func flip(t *testing.T, p *hubtest.Project, pattern, text string) {
	t.Helper()
	path := storeFiles(t, p, pattern)[0]
	data, err := os.ReadFile(path)
	must(t, err)
	data[bytes.Index(data, []byte(text))] ^= 1
	must(t, os.WriteFile(path, data, 0o600))
}

func TestABackupRestoresWhatTheHubHeld(t *testing.T) {
	p := running(t)
	lasted, reader := furnish(t, p), p.Connect("reader")
	p.Run("say", "@reader", "read after the backup")
	live := filepath.Join(t.TempDir(), "live.zip")
	contains(t, p.Run("backup", live), "unsettled messages, 1 unfinished task, 1 pause")
	contains(t, p.Refused("backup", live), "exists")
	contains(t, reader.Call(tool.Inbox, nil), "read after the backup")
	reader.Close()
	p.Run("task", "propose", "After the backup")
	contains(t, p.Refused("restore", live, "--yes"), "`ahub kill`")
	p.Run("restart", "--yes")
	p.Stop()
	contains(t, p.Run("backup", "stopped.zip"), "2 unfinished tasks")

	whole, err := os.ReadFile(live)
	must(t, err)
	p.Write("cut.zip", string(whole[:len(whole)/2]))
	contains(t, p.Refused("restore", "cut.zip", "--yes"), "cut off")
	whole[200] ^= 1
	p.Write("flipped.zip", string(whole))
	contains(t, p.Refused("restore", "flipped.zip", "--yes"), "nothing has changed")
	contains(t, p.Refused("restore", live), "--yes")

	contains(t, p.Run("restore", live, "--yes"), "replaced-", "Paused: reader")
	lacks(t, p.Up().Run("board"), "After the backup")
	lasted()
	equal(t, "the run", p.Status().Run, 3)
	equal(t, "the tasks in the events", strings.Count(p.Run("export"), `"event":"proposed"`), 1)

	elsewhere := hubtest.New(t, "")
	elsewhere.Run("restore", filepath.Join(p.Dir, "stopped.zip"))
	contains(t, elsewhere.Up().Run("board"), "After the backup")
}

func TestAStoreOfANewerVersionIsRefusedUntouched(t *testing.T) {
	p := running(t)
	p.Run("task", "propose", "Of the future")
	p.Crash()
	p.Write(storeDir+"/FORMAT", "2\n")
	before := storeSum(t, p, "*")
	contains(t, p.Refused("up"), "the store has format 2")
	contains(t, p.Refused("backup"), "the store has format 2")
	equal(t, "the files", storeSum(t, p, "*"), before)
}

func TestAFlippedByteIsReportedAndTheFilesAreKept(t *testing.T) {
	p := running(t)
	furnish(t, p)
	p.Run("backup", "good.zip")
	p.Stop()
	flip(t, p, "*.sst", "A lasting task")
	before := storeSum(t, p, "*.sst")
	contains(t, p.Refused("up"), "damaged", "`ahub restore`")
	contains(t, p.Wait(p.Program("env", "PATH=", hubtest.Binary(), "doctor")).Stdout, "its last start failed", "damaged")
	equal(t, "the tables", storeSum(t, p, "*.sst"), before)

	p.Run("restore", "good.zip", "--yes")
	p.Up().Run("task", "propose", "Only in the log")
	p.Run("remember", "and this after it")
	p.Crash()
	flip(t, p, "*.mem", "Only in the log")
	before = storeSum(t, p, "*.mem")
	for range 2 {
		contains(t, p.Refused("up"), "damaged", "commits cannot be read")
		equal(t, "the log", storeSum(t, p, "*.mem.damaged"), before)
	}
	must(t, os.Remove(filepath.Join(p.Dir, storeDir, "COMMITTED")))
	checkFurnished(t, p.Up())
}

// Each release that changes what is stored adds a pair of files here, and none is ever removed.
func TestWhatEachReleaseStoredStillOpens(t *testing.T) {
	t.Parallel()
	stores, _ := filepath.Glob("testdata/stores/*.tar.gz")
	backups, _ := filepath.Glob("testdata/stores/*.zip")
	if len(stores) == 0 || len(backups) != len(stores) {
		t.Fatalf("the stores are %v, and the backups %v", stores, backups)
	}
	for _, name := range append(stores, backups...) {
		p := hubtest.New(t, "")
		path, err := filepath.Abs(name)
		must(t, err)
		if strings.HasSuffix(name, ".zip") {
			p.Run("restore", path)
		} else {
			succeeds(t, p.Wait(p.Program("tar", "-xzf", path)))
		}
		checkFurnished(t, p.Up())
		contains(t, p.Run("task", "show", "2"), "A finished task", "approved", "It is done")
		contains(t, p.Run("status"), "needs review")
		p.Run("resume", "away")
		contains(t, p.Connect("away").Call(tool.Inbox, nil), "for later")
	}
}

func TestFinishedWorkGoesOnlyPastBothItsCountAndItsDays(t *testing.T) {
	t.Parallel()
	p := hubtest.New(t, `{"retention": {"tasks": 2, "notes": 1}}`).Up()
	agent := p.Connect("worker")
	for n := 1; n <= 6; n++ {
		agent.Call(tool.TaskPropose, args{"title": fmt.Sprint("work ", n), "owner": "worker"})
		p.Run("remember", fmt.Sprint("memo ", n))
	}
	p.Run("task", "cancel", "2")
	for _, id := range []int{3, 4, 5} {
		agent.Call(tool.TaskDone, args{"id": id, "summary": fmt.Sprint("outcome ", id)})
	}
	p.Run("restart", "--yes")
	agent.Call(tool.TaskList, nil)
	equal(t, "the tasks within their days", len(p.Board()), 6)

	p.Write(".agenthub/config.json", `{"retention": {"tasks": 2, "notes": 1, "days": 0}}`)
	p.Run("restart", "--yes")
	hubtest.Eventually(t, "the old outcomes are gone", func() bool { return !strings.Contains(p.Run("recall", "outcome"), "outcome 4") })
	var kept []string
	for _, task := range p.Board() {
		kept = append(kept, task.Title)
	}
	equal(t, "the tasks", strings.Join(kept, ", "), "work 1, work 5, work 6")
	contains(t, p.Run("recall", "outcome"), "outcome 5")
	lacks(t, p.Run("recall", "memo"), "memo 5")
	contains(t, p.Run("recall", "memo"), "memo 6")
	contains(t, p.Refused("task", "show", "3"), "past its retention")
	contains(t, p.Refused("task", "propose", "Next", "--after", "2"), "was cancelled")
	p.Run("task", "propose", "Next", "--after", "3")
	for _, stored := range p.Remains().Records {
		if strings.HasPrefix(stored.Key, "task/history/000000000003") {
			t.Errorf("%s is left", stored.Key)
		}
	}
}
