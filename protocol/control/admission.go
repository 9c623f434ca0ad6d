package control

import (
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// ShowAdmission asks what stands in the way of new work. Only the console may.
type ShowAdmission struct {
	repeatable[AdmissionState]
	Since envelope.Millis `json:"since"` // the oldest refusal that is wanted
}

// Op implements Command.
func (ShowAdmission) Op() string { return "show_admission" }

// AdmissionState answers ShowAdmission, from one snapshot of the store.
type AdmissionState struct {
	result
	Peers   []PeerStatus      `json:"peers"` // without the counts of their mail
	Quotas  []record.Quota    `json:"quotas"`
	Refused []record.Dispatch `json:"refused"` // of each task, its latest dispatch if that was refused
}
