package control

// Failpoint is a place in the hub where a fault can be injected.
type Failpoint struct {
	Name    string `json:"name"`
	OnError string `json:"onError"`       // what an error there does
	Term    string `json:"term,omitzero"` // as it was set, however much of its counts is spent
}

// Failpoints is every failpoint of a hub.
type Failpoints struct {
	result
	Points []Failpoint `json:"points"`
}

// ListFaults asks for the failpoints.
type ListFaults struct{ repeatable[Failpoints] }

// Op implements Command.
func (ListFaults) Op() string { return "fault_list" }

// SetFault arms a failpoint, in place of the term that it had.
type SetFault struct {
	repeatable[Failpoints]
	Name string `json:"name"`
	Term string `json:"term"`
}

// Op implements Command.
func (SetFault) Op() string { return "fault_set" }

// ClearFault disarms a failpoint, or all if it names none.
type ClearFault struct {
	repeatable[Failpoints]
	Name string `json:"name,omitzero"`
}

// Op implements Command.
func (ClearFault) Op() string { return "fault_clear" }
