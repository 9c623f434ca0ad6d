package main

import (
	"fmt"
	"io/fs"
	"strings"

	"ahub/actors/engine"
	"ahub/actors/msg"
	"ahub/scenarios"
	"ahub/sim"
)

type simListCmd struct{ format }

func (simListCmd) Help() string { return "Examples:\n  ahub sim list\n  ahub sim list --json" }

type catalogue struct {
	Scenarios  []namedScenario    `json:"scenarios"`
	Steps      []sim.Form         `json:"steps"`
	Properties []sim.Property     `json:"properties"`
	Failpoints []engine.Failpoint `json:"failpoints"`
	Marks      []msg.Mark         `json:"marks"`
}

type namedScenario struct {
	Name  string `json:"name"`
	About string `json:"about"`
}

func (c simListCmd) Run() error {
	list := catalogue{Steps: sim.Forms, Properties: sim.Properties, Failpoints: engine.Failpoints, Marks: msg.Marks}
	files, err := fs.ReadDir(scenarios.Files, ".")
	if err != nil {
		return err
	}
	for _, file := range files {
		data, err := scenarios.Files.ReadFile(file.Name())
		if err != nil {
			return err
		}
		scenario, err := sim.Parse(file.Name(), data)
		if err != nil {
			return err
		}
		list.Scenarios = append(list.Scenarios, namedScenario{strings.TrimSuffix(file.Name(), scenarios.Suffix), scenario.About})
	}
	return show(c.format, list, list.text)
}

func (c catalogue) text() string {
	var text strings.Builder
	text.WriteString("Scenarios:\n")
	for _, scenario := range c.Scenarios {
		fmt.Fprintf(&text, "  %-28s %s\n", scenario.Name, scenario.About)
	}
	text.WriteString("\nSteps:\n")
	for _, form := range c.Steps {
		fmt.Fprintf(&text, "  %s\n      %s.\n", form.Usage(), form.Meaning)
	}
	return text.String() + section("Properties", c.Properties) + section("Failpoints", c.Failpoints) + section("Marks", c.Marks)
}

func section[Name ~string](title string, names []Name) string {
	text := "\n" + title + ":\n"
	for _, name := range names {
		text += "  " + string(name) + "\n"
	}
	return text
}
