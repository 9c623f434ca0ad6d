package observe_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"ahub/protocol/observation/tree"
	"ahub/scenarios/hubtest"
)

func TestADeletedTranscriptLeavesNoSmallerCount(t *testing.T) {
	f := newFleet(t)
	f.assign()
	f.awaitRoot(1, tree.Running)
	first := f.transcript
	f.record(first, promptRow, f.says("One."), f.says("Two."))
	f.startSession()
	f.record(f.transcript, promptRow, f.says("Three."))
	f.expect(1, "running null 3")
	if err := os.Remove(first); err != nil {
		t.Fatal(err)
	}
	if issue := f.tree().Issues[0]; issue.Complete {
		t.Errorf("the task is complete without its first session: %+v", issue)
	}
	hubtest.Contains(t, f.Try("observe", "usage").Stdout, `"state":"partial","reason":"partial-scan"`)
}

func TestAResponseWithoutItsCountsOrFromTheFutureLeavesNoTotal(t *testing.T) {
	f := newFleet(t)
	f.assign()
	f.awaitRoot(1, tree.Running)
	f.record(f.transcript, promptRow, f.says("Counted."), strings.Replace(f.says("Not counted."), `,"output_tokens":7`, "", 1))
	f.expect(1, "running null source_incomplete")
	hubtest.Contains(t, f.Try("observe", "usage").Stdout, `"availability":"partial","reason":"incomplete-tokens"`)

	f.assign()
	f.record(f.transcript, promptRow, f.says("Counted again."))
	f.expect(2, "running null 1")
	f.append(f.transcript, fmt.Sprintf(`{"timestamp":%q,%s}`, time.Now().Add(time.Hour).Format(time.RFC3339), f.says("Later.")))
	f.expect(2, "running null source_incomplete")
}

func TestAMissingPercentageIsNoReadingAndAPathNoModel(t *testing.T) {
	s := newSite(t, "")
	unknown := strings.Replace(s.counted(5, 200, 0), `"used_percent":0`, `"used_percent":null`, 1)
	file := s.rollout(1, s.meta(1, s.Dir), s.prompted(1, s.Dir, "vllm/"+s.homes), s.counted(2, 200, 42), s.completed(4), unknown, s.counted(6, 200, 42))
	s.observe(0, "usage", "--codex-home", s.codexHome(), "--account", "codex=work").has("unattributed", "[]")
	s.observe(0, "run", "--rollout", file).has("run.identity.model", "null")
}
