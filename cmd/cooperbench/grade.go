package main

import (
	"context"
	"os"

	"ahub/scenarios/cooperbench/digest"
	"ahub/scenarios/cooperbench/grade"
	"ahub/scenarios/cooperbench/study"
)

type gradeCmd struct {
	Dir     string        `name:"run" required:"" placeholder:"DIR" help:"The run directory."`
	Backend study.Backend `default:"local" enum:"local,official" help:"local runs each task's run_tests.sh with this machine's toolchain. official calls CooperBench's evaluator, on Docker."`
	Python  string        `default:"python3" placeholder:"FILE" help:"For official: a Python that has CooperBench's packages."`
}

func (c *gradeCmd) Run(ctx context.Context) error {
	s, unlock, err := study.Lock(c.Dir)
	if err != nil {
		return err
	}
	defer unlock()
	self, err := os.Executable()
	if err != nil {
		return err
	}
	build, err := digest.File(self)
	if err != nil {
		return err
	}
	var evaluator grade.Evaluator = grade.Local{Study: s}
	if c.Backend == study.Official {
		evaluator = &grade.Official{Study: s, Python: c.Python}
	}
	return grade.Run(ctx, s, evaluator, build, os.Stdout)
}
