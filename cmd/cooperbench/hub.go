package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
)

// hubFlag picks the ahub binary under test.
type hubFlag struct {
	Ahub string `type:"existingfile" placeholder:"FILE" help:"The ahub binary. By default it is the one beside this program, or else on PATH."`
}

func (f hubFlag) binary() (string, error) {
	if f.Ahub != "" {
		return f.Ahub, nil
	}
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	for _, name := range []string{filepath.Join(filepath.Dir(self), "ahub"), "ahub"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("there is no ahub beside this program or on PATH; run `make build`, or name it with --ahub")
}
