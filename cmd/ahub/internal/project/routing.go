package project

import (
	"errors"
	"fmt"
	"os"

	"ahub/cmd/ahub/internal/locate"
	"ahub/protocol/routing"
)

// The routing file: its name in the config directory, and in a message.
const (
	RoutingFile = "routing.toml"
	RoutingPath = locate.ConfigDir + "/" + RoutingFile
)

// ReadRouting returns the content of the routing file, which is empty if there is none.
func (p Project) ReadRouting() ([]byte, error) {
	data, err := readSettings(p.ConfigFile(RoutingFile))
	if _, linkErr := os.Lstat(p.ConfigFile(RoutingFile)); err == nil || errors.Is(linkErr, os.ErrNotExist) {
		return data, nil
	}
	return nil, fmt.Errorf("cannot read %s: %w; repair or remove it", RoutingPath, err)
}

// LoadRouting reads the project's routing policy.
func (p Project) LoadRouting() (policy *routing.Policy, warnings []string, err error) {
	data, err := p.ReadRouting()
	if err != nil {
		return nil, nil, err
	}
	return routing.Parse(RoutingPath, data)
}
