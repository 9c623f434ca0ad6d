// Package config defines .agenthub/config.json and reads it as people write it.
package config

import "ahub/protocol/envelope"

// Config is a hub's settings. The defaults are the same with or without a file.
// A number is at least 0 unless a min tag says otherwise; max and oneof tags narrow a key too.
// An own tag says why only a file of this machine may set the key, and the lists with an adds tag add up.
type Config struct {
	WatchdogMs   int64        `json:"watchdog_ms"` // 0 turns the watchdog off
	BatchMax     int          `json:"batch_max" min:"1"`
	BatchMs      int64        `json:"batch_ms"`
	QueueCap     int          `json:"queue_cap" min:"1"`
	MaxHops      int          `json:"max_hops"`
	Limits       Limits       `json:"limits"`
	Inference    Inference    `json:"inference"`
	Coordination Coordination `json:"coordination"`
	Claude       Claude       `json:"claude"`
	// Roles holds the roles of the peers that have any. They get no other kind of work unless named.
	Roles map[envelope.PeerID][]Role `json:"roles"`
	// Capabilities holds all that the listed peers may do. An unlisted peer may do everything.
	Capabilities map[envelope.PeerID][]Capability `json:"capabilities"`
	Tasks        Tasks                            `json:"tasks"`
	Checks       Checks                           `json:"checks" own:"it runs commands"`
	Review       Review                           `json:"review"`
	Snapshots    Snapshots                        `json:"snapshots"`
	Memory       Memory                           `json:"memory"`
	Local        Local                            `json:"local"`
	Endpoint     Endpoint                         `json:"endpoint" alias:"omniroute" own:"it says where your code and keys are sent"`
	Pi           Pi                               `json:"pi"`
	KimiCmd      []string                         `json:"kimi_cmd" own:"it runs commands"`
	Approvals    Approvals                        `json:"approvals"`
	Budget       Budget                           `json:"budget"`
	Recovery     Recovery                         `json:"recovery"`
	Retention    Retention                        `json:"retention"`
	Experiments  Experiments                      `json:"experiments"`
}

// Limits bounds what one agent may send. Zero turns a limit off.
type Limits struct {
	SenderPerMin     int `json:"sender_per_min"`
	PairPerMin       int `json:"pair_per_min"`
	ImportantPerHour int `json:"important_per_hour"`
	RepeatWindowS    int `json:"repeat_window_s"`
}

// Inference says what a hub with an endpoint asks of it.
type Inference struct {
	Enabled        bool `json:"enabled"`
	Triage         bool `json:"triage"`
	DigestMinItems int  `json:"digest_min_items"`
	DigestMinChars int  `json:"digest_min_chars"`
}

// Claude holds the settings of `ahub claude`.
type Claude struct {
	Delivery Delivery `json:"delivery" oneof:"hooks channel"`
}

// Delivery is how mail is pushed to Claude.
type Delivery string

// The ways to push mail to Claude.
const (
	DeliverByHooks   Delivery = "hooks"
	DeliverByChannel Delivery = "channel"
)

// Default returns the settings of a project without a config file.
func Default() Config {
	return Config{
		WatchdogMs:   300_000,
		BatchMax:     3,
		BatchMs:      2000,
		QueueCap:     200,
		MaxHops:      8,
		Limits:       Limits{SenderPerMin: 12, PairPerMin: 6, ImportantPerHour: 30, RepeatWindowS: 120},
		Inference:    Inference{Enabled: true, Triage: true, DigestMinItems: 5, DigestMinChars: 8000},
		Coordination: Advisory,
		Claude:       Claude{Delivery: DeliverByHooks},
		Tasks:        Tasks{ReleaseAfterMin: 30},
		Checks:       Checks{TimeoutS: 600},
		Review:       Review{MinReviews: 5},
		Snapshots:    Snapshots{Enabled: true, Keep: 20},
		Memory:       Memory{Enabled: true, InjectTokens: 2000, BriefItems: 8},
		Local:        Local{MaxSteps: 30, BashNetwork: NoNetwork},
		Pi:           Pi{Cmd: []string{"pi"}, MaxSteps: 30},
		KimiCmd:      []string{"kimi", "acp"},
		Approvals:    Approvals{TimeoutS: 120, Notify: true},
		Budget:       Budget{Gate: 0.9, StaleMin: 30, PollMin: 10, CheckpointTimeoutS: 90, WaitMaxMin: 30},
		Retention:    Retention{Days: 90, Tasks: 20_000, Notes: 20_000},
		Experiments:  Experiments{StaleNotices: DropStale},
	}
}

// Retention says how much finished work the store keeps. Something goes only once it is past both its count and Days.
type Retention struct {
	Days  int `json:"days" max:"36500"`
	Tasks int `json:"tasks" min:"1"`
	Notes int `json:"notes" min:"1"`
}
