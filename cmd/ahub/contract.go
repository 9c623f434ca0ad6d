package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"ahub/cmd/ahub/internal/contract"
	"ahub/protocol/spelling"
	"ahub/protocol/workflow"
)

type contractCmd struct {
	Check  contractCheckCmd  `cmd:"" help:"Say whether a document is valid, and if not, why."`
	Schema contractSchemaCmd `cmd:"" help:"Print the JSON Schema of a kind of document."`
	Bundle contractBundleCmd `cmd:"" help:"Write revisions of a workflow as one canonical bundle."`
}

type contractCheckCmd struct {
	format
	Kind      string `arg:"" help:"The kind of document."`
	File      string `arg:"" help:"A JSON file, or - for standard input."`
	Routine   string `placeholder:"FILE" help:"The routine of a wake."`
	SourceRun string `name:"run" placeholder:"FILE" help:"The workflow run of a review or an artifact."`
	Workflow  string `placeholder:"FILE" help:"The workflow revision that the run pins."`
	ForSave   bool   `help:"Also apply the rules for saving a new workflow revision."`
}

func (*contractCheckCmd) Help() string {
	return "The kinds are " + contract.Names() + `.
The exit status is 0 for a valid document, and otherwise 1. No hub or project is needed.

Examples:
  ahub contract check workflow draft.json --for-save
  ahub contract check review review.json --run run.json --workflow revision.json
  ahub contract check tree - --json < tree.json`
}

func (c *contractCheckCmd) Run() error {
	kind, err := contract.Find(c.Kind)
	if err != nil {
		return err
	}
	var files documentFiles
	options := contract.Options{ForSave: c.ForSave}
	if c.ForSave && !kind.Saved {
		return fmt.Errorf("--for-save is for the kind workflow, not %s; leave it out", kind.Name)
	}
	for _, source := range []struct {
		flag, file string
		needed     bool
		data       *[]byte
	}{
		{"--routine", c.Routine, kind.OfRoutine, &options.Routine},
		{"--run", c.SourceRun, kind.OfRun, &options.Run},
		{"--workflow", c.Workflow, kind.OfRun, &options.Revision},
	} {
		switch given := source.file != ""; {
		case source.needed && !given:
			return fmt.Errorf("the kind %s is checked against its sources; add %s FILE", kind.Name, source.flag)
		case given && !source.needed:
			return fmt.Errorf("the kind %s has no such source; leave out %s", kind.Name, source.flag)
		case given:
			if *source.data, err = files.read(source.file, workflow.MaxBytes, false); err != nil {
				return err
			}
		}
	}
	data, err := files.read(c.File, kind.MaxBytes, kind.Exact)
	if err != nil {
		return err
	}
	return c.report(kind.Check(data, options), kind.Name)
}

func (c *contractCheckCmd) report(result contract.Result, kind string) error {
	if !result.OK && !c.JSON {
		return invalidDocument(c.File, kind, result.Problems)
	}
	if err := show(c.format, result, func() string { return "valid " + kind + "\n" }); err != nil || result.OK {
		return err
	}
	return exitStatus(1)
}

func invalidDocument(file, kind string, problems error) error {
	if file == "-" {
		file = "standard input"
	}
	next := "mend that; `ahub contract schema " + kind + "` prints the structure"
	if kind == "bundle" {
		next = "a bundle must stay byte for byte as it was written; copy it again, or make one with `ahub contract bundle`"
	}
	return fmt.Errorf("%s is not a valid %s document:\n%w\n%s", file, kind, problems, next)
}

type contractSchemaCmd struct {
	Kind string `arg:"" help:"The kind of document."`
}

func (*contractSchemaCmd) Help() string {
	return "The kinds are " + contract.Names() + `.
A schema gives the structure. Only 'ahub contract check' applies every rule.

Example:
  ahub contract schema workflow > workflow.schema.json`
}

func (c *contractSchemaCmd) Run() error {
	kind, err := contract.Find(c.Kind)
	if err != nil {
		return err
	}
	return show(format{JSON: true}, kind.Schema(kind.Name), nil)
}

type contractBundleCmd struct {
	Revisions []string `arg:"" name:"revision" help:"The files of 1 to 32 revisions of one workflow, in any order."`
	Decisions string   `placeholder:"FILE" help:"A JSON array of the decisions about them."`
}

func (*contractBundleCmd) Help() string {
	return `The bundle goes to standard output, with no newline at its end. One FILE may be - for standard input.

Example:
  ahub contract bundle first.json second.json --decisions ledger.json > bundle.json`
}

func (c *contractBundleCmd) Run() error {
	if len(c.Revisions) > workflow.MaxBundled {
		return fmt.Errorf("a bundle holds at most %d revisions; name fewer files", workflow.MaxBundled)
	}
	var files documentFiles
	revisions := make([]workflow.Revision, len(c.Revisions))
	for i, file := range c.Revisions {
		data, err := files.read(file, workflow.MaxBytes, false)
		if err != nil {
			return err
		}
		if revisions[i], err = workflow.ReadRevision(data); err != nil {
			return invalidDocument(file, "workflow", err)
		}
	}
	var decisions []workflow.Decision
	if c.Decisions != "" {
		data, err := files.read(c.Decisions, workflow.MaxBytes, false)
		if err != nil {
			return err
		}
		if decisions, err = workflow.ReadDecisions(data); err != nil {
			return fmt.Errorf("%s is not a valid array of decisions:\n%w\nmend that; `ahub contract schema bundle` prints the structure", c.Decisions, err)
		}
	}
	bundle, err := workflow.WriteBundle(revisions[0].WorkflowID, revisions, decisions)
	if err != nil {
		return fmt.Errorf("these files make no valid bundle:\n%w\nchange the files named; revisions are counted here in the order of their revision, and decisions of their position", err)
	}
	return emit(string(bundle))
}

// documentFiles reads the files that one command was given.
type documentFiles struct{ usedStdin bool }

// read stops one byte past maxBytes, so that the document's reader names the limit.
func (f *documentFiles) read(name string, maxBytes int, exact bool) (data []byte, err error) {
	file := os.Stdin
	switch {
	case name != "-":
		if file, err = os.Open(name); err != nil {
			return nil, fmt.Errorf("%w; name a JSON file, or - for standard input", err)
		}
		defer file.Close()
	case f.usedStdin:
		return nil, errors.New("standard input holds one document; name a file for each of the others")
	default:
		f.usedStdin = true
	}
	var text io.Reader = file
	if !exact {
		text = spelling.Unmarked(file)
	}
	if data, err = io.ReadAll(io.LimitReader(text, int64(maxBytes)+1)); err != nil {
		return nil, fmt.Errorf("%w; name a JSON file, or - for standard input", err)
	}
	return data, nil
}
