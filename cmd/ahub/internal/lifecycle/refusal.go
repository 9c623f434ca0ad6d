package lifecycle

import (
	"os"

	"ahub/cmd/ahub/internal/project"
)

const refusalFile = "store-refused.txt"

// NoteStore records how opening the store went, so that `ahub doctor` need not open it.
func NoteStore(p project.Project, failure error) {
	if failure == nil {
		_ = os.Remove(p.StateFile(refusalFile))
	} else {
		_ = os.WriteFile(p.StateFile(refusalFile), []byte(failure.Error()), 0o600) // the caller reports it in any case
	}
}

// StoreRefusal returns why the last start could not open the store, or "".
func StoreRefusal(p project.Project) string {
	why, _ := os.ReadFile(p.StateFile(refusalFile))
	return string(why)
}
