package main

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"

	"ahub/scenarios/cooperbench/archive"
	"ahub/scenarios/cooperbench/dataset"
	"ahub/scenarios/cooperbench/manifest"
	"ahub/scenarios/cooperbench/study"
)

type inputFlags struct {
	Dataset  string `required:"" type:"existingdir" placeholder:"DIR" help:"CooperBench's dataset folder."`
	Repos    string `required:"" xor:"bases" type:"existingdir" placeholder:"DIR" help:"Holds a clone of each base repository, under its own name."`
	Archives string `required:"" xor:"bases" type:"existingdir" placeholder:"DIR" help:"Or holds a tar of each base, such as go_chi_task-26.tar."`
}

func (f inputFlags) bases() archive.Source {
	return archive.Source{Repos: f.Repos, Archives: f.Archives}
}

type prepareCmd struct {
	inputFlags
	Manifest string `required:"" placeholder:"FILE" help:"A manifest, or a built-in one: ${manifests}."`
	Output   string `required:"" type:"path" placeholder:"DIR" help:"The run directory to make."`
}

func (c *prepareCmd) Run(ctx context.Context) error {
	m, err := manifest.Load(c.Manifest)
	if err != nil {
		return err
	}
	data, err := dataset.Open(c.Dataset)
	if err != nil {
		return err
	}
	s, err := study.Prepare(ctx, c.Output, m, data, c.bases())
	if err != nil {
		return err
	}
	for i, pair := range m.Cases {
		say("case %2d  %-36s %s", i, pair, s.Prepared.DescribeGold(i))
	}
	for _, plan := range m.Plans {
		say("plan %s: %d attempts, with at most %d s of active time", plan.Name, plan.Attempts, plan.CeilingS)
	}
	say("Prepared. Next: cooperbench run --run %s --cases 0 --setup-only", c.Output)
	return nil
}

type manifestCmd struct {
	inputFlags
	Name  string   `default:"study" help:"The manifest's name."`
	Arms  string   `default:"4" enum:"3,4,ablation" help:"3 is two solo arms and advisory, 4 adds turn-free, and ablation is advisory with and without stale notices."`
	Cases []string `arg:"" sep:"none" help:"A pair such as go_chi_task/task56:2,4, or a task or folder for all of its pairs."`
}

func (c *manifestCmd) Run(ctx context.Context) error {
	data, err := dataset.Open(c.Dataset)
	if err != nil {
		return err
	}
	var cases []manifest.Case
	for _, typed := range c.Cases {
		named, err := casesOf(data, typed)
		if err != nil {
			return err
		}
		cases = append(cases, named...)
	}
	m, err := manifest.New(ctx, c.Name, manifest.Designs[c.Arms], cases, data, c.bases())
	if err != nil {
		return err
	}
	formatted, err := m.Format()
	if err == nil {
		_, err = os.Stdout.Write(formatted)
	}
	return err
}

func casesOf(data dataset.Dataset, typed string) (cases []manifest.Case, err error) {
	name, features, single := strings.Cut(typed, ":")
	tasks, err := data.Select(name)
	for _, task := range tasks {
		for _, pair := range task.Pairs() {
			first, second := strconv.Itoa(pair[0]), strconv.Itoa(pair[1])
			if !single || features == first+","+second || features == second+","+first {
				cases = append(cases, manifest.Case{Task: task.Name, Features: pair[:]})
			}
		}
	}
	if err == nil && len(cases) == 0 {
		err = fmt.Errorf("%s is no pair; after the colon, write two of the features %v, as in 1,2", typed, tasks[0].Features)
	}
	return cases, err
}
