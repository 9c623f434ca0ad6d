package main

import "ahub/cmd/ahub/internal/earlyhook"

func init() { earlyhook.RestoreFailpoints() }

// hookCmd is here for its help. Package earlyhook answers the plain forms before main runs.
type hookCmd struct {
	Wait     bool `help:"Block until mail is due, then print it on standard error and exit with status 2." xor:"mode"`
	Headless bool `help:"Leave the ends of turns to the runner of 'ahub claude --headless'."               xor:"mode"`
}

func (*hookCmd) Help() string {
	return `'ahub claude' sets this up. It reads a hook's JSON on standard input and acts as the peer in AGENTHUB_PEER_ID. With no peer or no hub it prints nothing and exits with status 0.`
}

func (c *hookCmd) Run() error {
	mode := earlyhook.Event
	if c.Wait {
		mode = earlyhook.Wait
	} else if c.Headless {
		mode = earlyhook.Headless
	}
	return exitStatus(earlyhook.Answer(mode))
}
