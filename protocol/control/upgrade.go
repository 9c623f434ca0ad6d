package control

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"
)

// Upgrade has the hub wait for quiet and then become Binary. It is answered as the hub begins to
// stop, and given up if its connection ends first. Like Shutdown it needs no Hello, so its fields
// and those of its result keep their meaning in every version.
type Upgrade struct {
	repeatable[UpgradePlan]
	Binary string `json:"binary,omitzero"` // without one, only the plan is returned
	WaitMs int64  `json:"waitMs,omitzero"`
	Now    bool   `json:"now,omitzero"` // go ahead when the wait ends, quiet or not
}

// Op implements Command.
func (Upgrade) Op() string { return "upgrade" }

// UpgradePlan describes the hub that is to be replaced.
type UpgradePlan struct {
	result
	PID         int      `json:"pid"`
	Run         int      `json:"run"`
	Version     string   `json:"version"`
	Build       string   `json:"build"`
	StoreFormat int      `json:"storeFormat"`
	Awaited     []string `json:"awaited"` // what keeps it from being quiet
	Holdings    string   `json:"holdings"`
}

// Inventory is what a hub holds for its users, as sorted lines that do not depend on the store's format.
type Inventory struct {
	Mail    []string `json:"mail"` // each copy of a message that is not settled
	Tasks   []string `json:"tasks"`
	Owners  []string `json:"owners"`
	Pauses  []string `json:"pauses"`
	Quotas  []string `json:"quotas"` // the pauses that they cause
	Budgets []string `json:"budgets"`
	History []string `json:"history"` // the counters of what is finished
}

func (i Inventory) String() string {
	count := func(lines []string, noun string) string { return english.Plural(len(lines), noun, "") }
	return fmt.Sprintf("%s, %s, %s and %s", count(i.Mail, "unsettled message"), count(i.Tasks, "unfinished task"), count(slices.Concat(i.Pauses, i.Quotas), "pause"), count(i.Budgets, "budget"))
}

// Lasting leaves out what a hub may rightly change as it starts: it ends a quota pause that is
// over, and makes an assignment or a hand-off that is due.
func (i Inventory) Lasting() Inventory {
	i.Owners, i.Quotas = nil, nil
	return i
}

// Missing returns the lines that later lacks.
func (i Inventory) Missing(later Inventory) (missing []string) {
	for _, kind := range [][2][]string{{i.Mail, later.Mail}, {i.Tasks, later.Tasks}, {i.Owners, later.Owners}, {i.Pauses, later.Pauses}, {i.Quotas, later.Quotas}, {i.Budgets, later.Budgets}, {i.History, later.History}} {
		for _, line := range kind[0] {
			if _, kept := slices.BinarySearch(kind[1], line); !kept {
				missing = append(missing, line)
			}
		}
	}
	return missing
}

// Backup has the hub write an archive of its state, to a file that does not exist yet.
type Backup struct {
	repeatable[BackedUp]
	Path string `json:"path"` // absolute
}

// Op implements Command.
func (Backup) Op() string { return "backup" }

// BackedUp says what went into a backup.
type BackedUp struct {
	result
	Holdings string `json:"holdings"`
}
