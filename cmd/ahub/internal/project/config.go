package project

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path"

	"ahub/cmd/ahub/internal/locate"
	"ahub/protocol/config"
)

// The config files, in the order in which they apply.
const (
	SharedConfig = "config.json"
	LocalConfig  = "config.local.json"
)

// LoadConfig reads the project's settings. Either file may be missing.
func (p Project) LoadConfig() (cfg config.Config, warnings []string, err error) {
	var files []config.File
	for _, name := range []string{SharedConfig, LocalConfig} {
		data, err := readSettings(p.ConfigFile(name))
		if errors.Is(err, os.ErrNotExist) {
			continue
		}
		if err != nil {
			return config.Default(), nil, fmt.Errorf("cannot read the settings: %w", err)
		}
		files = append(files, config.File{
			Name: path.Join(locate.ConfigDir, name), Data: data, Foreign: func() string { return p.foreign(name) },
		})
	}
	return config.Parse(files...)
}

// readSettings stops one byte past the limit, which is enough for Parse to refuse the file.
func readSettings(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, config.MaxFileBytes+1))
}
