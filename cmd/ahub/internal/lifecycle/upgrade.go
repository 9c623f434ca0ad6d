package lifecycle

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/google/renameio/v2"

	"ahub/cmd/ahub/internal/project"
	"ahub/protocol/codec"
	"ahub/protocol/control"
)

// UpgradeFile exists from the start of an upgrade until it is verified or given up. Any two builds must agree on its format.
const UpgradeFile = "upgrade.json"

// Upgrade is one that is under way.
type Upgrade struct {
	Mode Mode `json:"mode"`
	// Left is what the old hub held, once it has stopped.
	Left *control.Inventory `json:"left,omitzero"`
}

// Mode is how a hub was started.
type Mode struct {
	TurnFree   bool `json:"turnFree,omitzero"`
	Unattended bool `json:"unattended,omitzero"`
	Failpoints bool `json:"failpoints,omitzero"`
}

// Flags returns the flags of `ahub up` that give the mode.
func (m Mode) Flags() (flags []string) {
	if m.TurnFree {
		flags = append(flags, "--turn-free")
	}
	if m.Unattended {
		flags = append(flags, "--unattended")
	}
	if m.Failpoints {
		flags = append(flags, "--failpoints")
	}
	return flags
}

// UnfinishedUpgrade returns nil if there is none.
func UnfinishedUpgrade(p project.Project) (*Upgrade, error) {
	data, err := os.ReadFile(p.StateFile(UpgradeFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var upgrade Upgrade
	if err == nil {
		err = codec.Unmarshal(data, &upgrade)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w; delete it to start without verifying the upgrade", p.StateFile(UpgradeFile), err)
	}
	return &upgrade, nil
}

// Save records the upgrade.
func (u Upgrade) Save(p project.Project) error {
	data, err := codec.Marshal(u)
	if err != nil {
		return err
	}
	return renameio.WriteFile(p.StateFile(UpgradeFile), data, 0o600)
}

// EndUpgrade removes the record.
func EndUpgrade(p project.Project) error { return os.RemoveAll(p.StateFile(UpgradeFile)) }
