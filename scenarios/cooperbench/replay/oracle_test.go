package replay

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ahub/protocol/config"
	"ahub/protocol/control"
	"ahub/scenarios/cooperbench/dataset"
	"ahub/scenarios/cooperbench/git"
	"ahub/scenarios/cooperbench/replay/oracle"
	"ahub/scenarios/cooperbench/tinytask"
	"ahub/scenarios/hubtest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// recordWith returns the first play of the tiny task's features 1 and 2, by seed, that has a count.
func recordWith(t *testing.T, mode config.Coordination, interleaving string, count oracle.Count) oracle.Record {
	t.Helper()
	dir, repos := tinytask.Write(t)
	task := must(must(dataset.Open(dir)).Select(tinytask.Name))[0]
	o := Options{
		Sources: []Source{{Task: task, Clone: must(task.Clone(t.Context(), repos)), Pairs: [][2]int{{1, 2}}}}, Modes: []config.Coordination{mode},
		Interleavings: slices.DeleteFunc(slices.Clone(Interleavings), func(i Interleaving) bool { return i.Name != interleaving }),
	}
	j := must(o.jobs(t.Context(), &checkout{Repo: git.Repo{Dir: filepath.Join(t.TempDir(), "gold")}}))[0]
	w := newWorker(hubtest.Binary(), must(filepath.EvalSymlinks(t.TempDir())))
	for j.Seed = range 20 {
		played := w.judge(t.Context(), j)
		if played.err != nil || len(played.Findings) > 0 {
			t.Fatalf("%v: %v %v\n%s", j.Flags(), played.err, played.Findings, played.record.Trace())
		}
		if played.Checked[count] > 0 {
			return played.record
		}
	}
	t.Fatalf("no seed gave any %s", count)
	return oracle.Record{}
}

// lie is a wrong observation, and the finding that it must lead to.
type lie struct {
	tell   func(*oracle.Record)
	kind   oracle.Kind
	detail string
}

// rewords changes all that the hub told the agents, by pairs of old and new text.
func rewords(pairs ...string) func(*oracle.Record) {
	return func(r *oracle.Record) {
		for i := range r.Entries {
			r.Entries[i].Told = strings.NewReplacer(pairs...).Replace(r.Entries[i].Told)
		}
	}
}

func drops(words string) func(*oracle.Record) {
	return func(r *oracle.Record) {
		for i, e := range r.Entries {
			if strings.Contains(e.Told, words) {
				r.Entries[i].Told = ""
			}
		}
	}
}

func expose(t *testing.T, truth oracle.Record, lies map[string]lie) {
	t.Helper()
	for name, l := range lies {
		record := truth
		record.Entries, record.Lost = slices.Clone(truth.Entries), slices.Clone(truth.Lost)
		l.tell(&record)
		findings := oracle.Judge(record).Findings
		if !slices.ContainsFunc(findings, func(f oracle.Finding) bool { return f.Kind == l.kind && strings.Contains(f.Detail, l.detail) }) {
			t.Errorf("%s: want %s with %q, got %v in:\n%s", name, l.kind, l.detail, findings, record.Trace())
		}
	}
}

func TestWrongFactsAreFound(t *testing.T) {
	t.Parallel()
	expose(t, recordWith(t, config.TurnFree, "sequential", oracle.ChangesShown), map[string]lie{
		"no overlap event":   {func(r *oracle.Record) { r.Overlaps = 0 }, oracle.OverlapMissed, "no overlap event"},
		"an owner not told":  {drops("overlaps your task"), oracle.OverlapMissed, "ada was never told"},
		"no fact":            {drops("[agent-hub fact"), oracle.ChangeUnshown, "neither shown"},
		"other lines":        {rewords("\n+", "\n+#"), oracle.ChangeUnshown, "lacks"},
		"the wrong author":   {rewords("by ada", "by bob", "by bob", "by ada"), oracle.FalseCredit, "was credited"},
		"a warning too soon": {func(r *oracle.Record) { r.Entries[0].Told = earlyWarning }, oracle.FalseCredit, "a warning said"},
		"a shell's lines credited": {func(r *oracle.Record) {
			r.Entries[slices.IndexFunc(r.Entries, func(e oracle.Entry) bool { return e.Act == oracle.Writes })].Tool = oracle.Shell
		}, oracle.FalseCredit, "was credited"},
		"an alarm for a line that is there": {func(r *oracle.Record) {
			r.Lost = []control.LostEdit{{ID: 1, Owner: "ada", Path: "calc.sh", Lines: []string{"mul() {"}, Alarm: true}}
		}, oracle.FalseAlarm, "mul() {"},
		"a turn for a notice": {rewords("kind review", "kind task"), oracle.TurnAfterDone, "had finished"},
	})
}

const earlyWarning = "\"calc.sh\" is part of another agent's open work\n- task #2 (owner bob, in_progress) has changed it"

func TestWrongAlarmsAreFound(t *testing.T) {
	t.Parallel()
	expose(t, recordWith(t, config.Advisory, "stale", oracle.LossesReported), map[string]lie{
		"no case":         {func(r *oracle.Record) { r.Lost = nil }, oracle.LostUnreported, "no alarm has"},
		"a quiet case":    {func(r *oracle.Record) { r.Lost[0].Alarm = false }, oracle.LostUnreported, "no alarm has"},
		"nobody told":     {drops("Lost edit"), oracle.LostUnreported, "owner was not told"},
		"no writer":       {func(r *oracle.Record) { r.Lost[0].Writer = "" }, oracle.LostUnreported, "names no writer"},
		"the owner named": {func(r *oracle.Record) { r.Lost[0].Writer = r.Lost[0].Owner }, oracle.FalseCredit, "blames"},
		"the writer had read the lines": {func(r *oracle.Record) {
			for _, a := range oracle.Agents {
				read := oracle.Entry{Agent: a, Act: oracle.Reads, Path: "calc.sh", After: strings.Join(r.Lost[0].Lines, "\n")}
				r.Entries = slices.Insert(r.Entries, 0, read)
			}
		}, oracle.FalseAlarm, "nobody removed unknowingly"},
	})
}

func TestAdvisoryHabitsAreFound(t *testing.T) {
	t.Parallel()
	expose(t, recordWith(t, config.Advisory, "sequential", oracle.OverlapTurns), map[string]lie{
		"chat wakes in turn-free mode": {func(r *oracle.Record) { r.TurnFree = true }, oracle.TurnAfterDone, "kind chat"},
		"a notice without its files":   {rewords("Files: ", "Some files: "), oracle.ChangeUnshown, "no notice told"},
		"an overlap of nothing": {func(r *oracle.Record) {
			r.Entries = slices.DeleteFunc(r.Entries, func(e oracle.Entry) bool { return e.Agent == oracle.Second })
		}, oracle.FalseAlarm, "share no path"},
	})
}
