package grade

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"ahub/protocol/codec"
	"ahub/scenarios/cooperbench/dataset"
	"ahub/scenarios/cooperbench/digest"
	"ahub/scenarios/cooperbench/manifest"
	"ahub/scenarios/cooperbench/study"
)

//go:embed official.py
var adapter string

// noChange stands for an empty patch. Git refuses that one, and the control would fail with no test run.
const noChange = "diff --git a/.cooperbench b/.cooperbench\nnew file mode 100644\nindex 0000000..e69de29\n"

// maxPatchBytes is what fits one argument of a command on Linux, in base64, as the evaluator passes it.
const maxPatchBytes = 96_000

var errTooLarge = fmt.Errorf("the patch is over the %d bytes that the official evaluator takes", maxPatchBytes)

// Official calls CooperBench's own evaluator, which needs Docker and its Python packages.
type Official struct {
	Study  *study.Study
	Python string
	images map[string]string // by task, so that the controls and the attempts get the same
}

type request struct {
	Dataset   string     `json:"dataset"`
	Folder    string     `json:"folder"`
	Task      int        `json:"task"`
	Features  []int      `json:"features"`
	Patch     string     `json:"patch"`
	Evaluator digest.Sum `json:"evaluator"`
	Image     string     `json:"image"`
	TimeoutS  int        `json:"timeout_s"`
}

// Backend implements Evaluator, as does Evaluate.
func (*Official) Backend() study.Backend { return study.Official }

// Evaluate drops the agents' tests too, since the evaluator keeps those in Go, which then collide with the hidden ones.
func (o *Official) Evaluate(ctx context.Context, task dataset.Task, c manifest.Case, patch string) (e study.Evaluation, err error) {
	if patch = withoutTests(patch); len(patch) > maxPatchBytes {
		return e, errTooLarge
	}
	if o.images == nil {
		o.images = map[string]string{}
	}
	pinned, _ := o.Study.Manifest.Task(task.Name)
	folder, id := dataset.Split(task.Name)
	number, _ := strconv.Atoi(id) // a task's name ends in digits
	input, err := codec.Marshal(request{
		Dataset: o.Study.Prepared.Dataset, Folder: folder, Task: number, Features: c.Features, Patch: cmp.Or(patch, noChange),
		Evaluator: o.Study.Manifest.Evaluator, Image: cmp.Or(pinned.Image, o.images[task.Name]), TimeoutS: int(testLimit.Seconds()),
	})
	if err != nil {
		return e, err
	}
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, o.Python, "-B", "-c", adapter)
	source := dataset.Dataset{Dir: o.Study.Prepared.Dataset}.EvaluatorSource()
	cmd.Env, cmd.Stdin, cmd.Stderr = append(os.Environ(), "PYTHONPATH="+source), bytes.NewReader(input), &stderr
	// On an interrupt the evaluator removes its container.
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, time.Minute
	output, err := cmd.Output()
	if err != nil {
		said := strings.Split(strings.TrimSpace(stderr.String()), "\n")
		return e, fmt.Errorf("the official evaluator failed: %s\nIt needs a Docker engine, and a --python with CooperBench's packages; --backend local needs neither", cmp.Or(said[len(said)-1], err.Error()))
	}
	err = codec.Unmarshal(output, &e)
	o.images[task.Name] = e.Image
	return e, err
}
