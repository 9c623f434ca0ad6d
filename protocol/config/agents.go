package config

import (
	"net/netip"
	"net/url"
	"slices"
	"time"
)

// Endpoint is an OpenAI-compatible server, for the local worker and the hub's own small requests.
type Endpoint struct {
	URLs       []string `json:"urls"` // the first that answers is used
	Model      string   `json:"model"`
	APIKeyFile string   `json:"api_key_file"`
	// OnPremises declares that PII may go to these URLs, as it may to a loopback address.
	OnPremises bool `json:"on_premises"`
	// The hosts behind Cloudflare Access, and the files of its service token.
	AccessHosts        []string `json:"access_hosts"`
	CFClientIDFile     string   `json:"cf_client_id_file"`
	CFClientSecretFile string   `json:"cf_client_secret_file"`
}

// MaySeePII reports whether every URL is on the user's premises.
func (e Endpoint) MaySeePII() bool {
	remote := func(address string) bool {
		parsed, err := url.Parse(address)
		if err != nil {
			return true
		}
		ip, _ := netip.ParseAddr(parsed.Hostname())
		return parsed.Hostname() != "localhost" && !ip.IsLoopback()
	}
	return len(e.URLs) > 0 && (e.OnPremises || !slices.ContainsFunc(e.URLs, remote))
}

// Local holds the settings of the local worker, and what is kept from every agent.
type Local struct {
	Deny        []string `json:"deny" adds:"true"` // substrings of paths, beyond the built-in denylist
	MaxSteps    int      `json:"max_steps" min:"1"`
	ReadAllow   []string `json:"read_allow" own:"it widens the sandbox"`
	BashNetwork Network  `json:"bash_network" own:"it widens the sandbox"`
}

// Network is what a sandboxed command can reach.
type Network string

// The kinds of network.
const (
	NoNetwork     Network = "off"
	DirectNetwork Network = "direct"
)

// Pi holds the settings of `ahub pi`.
type Pi struct {
	AutoStart bool     `json:"auto_start" own:"it runs commands"`
	Cmd       []string `json:"cmd" own:"it runs commands"`
	MaxSteps  int      `json:"max_steps" min:"1"`
}

// Approvals says how a person is asked.
type Approvals struct {
	TimeoutS int  `json:"timeout_s" min:"30" max:"3600"`
	Notify   bool `json:"notify"`
}

// Budget says what happens when a provider's quota runs out.
type Budget struct {
	Gate               float64 `json:"gate" min:"0.1" max:"1"`
	StaleMin           float64 `json:"stale_min" min:"0.01" max:"100000"`
	PollMin            float64 `json:"poll_min" max:"100000"` // 0 never asks Codex for a reading
	CheckpointTimeoutS int     `json:"checkpoint_timeout_s"`
	KimiTokens5h       int64   `json:"kimi_tokens_5h"` // 0 gives an ACP agent no quota
	WaitMaxMin         float64 `json:"wait_max_min" max:"100000"`
}

// Staleness returns how long a reading counts.
func (b Budget) Staleness() time.Duration { return time.Duration(b.StaleMin * float64(time.Minute)) }

// Recovery says what a hub does after a crash.
type Recovery struct {
	AutoResumeAfterCrash bool `json:"auto_resume_after_crash"`
}
