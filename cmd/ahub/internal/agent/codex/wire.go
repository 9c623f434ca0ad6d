package codex

import "ahub/protocol/codec"

// The types below are the parts that the adapter uses of the schema which
// `codex app-server generate-json-schema --experimental` writes.

// frame is one JSON-RPC message. A request has ID and Method, a notification only Method,
// and a response only ID.
type frame struct {
	ID     codec.Raw `json:"id,omitzero"`
	Method string    `json:"method,omitzero"`
	Params codec.Raw `json:"params,omitzero"`
	Result codec.Raw `json:"result,omitzero"`
	Error  *refusal  `json:"error,omitzero"`
}

// refusal is an error response.
type refusal struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (r *refusal) Error() string { return r.Message }

const (
	codeInvalidRequest = -32600
	codeUnknownMethod  = -32601
	codeInternal       = -32603
)

// request is the parameters of a call.
type request interface{ method() string }

type initialize struct {
	ClientInfo struct {
		Name    string `json:"name"`
		Version string `json:"version"`
	} `json:"clientInfo"`
	Capabilities struct {
		ExperimentalAPI bool `json:"experimentalApi"`
	} `json:"capabilities"`
}

type readConfig struct {
	Cwd string `json:"cwd"`
}

// overrides is what a command line changes about a thread.
type overrides struct {
	Model             string `json:"model,omitzero"`
	Sandbox           string `json:"sandbox,omitzero"`
	ApprovalPolicy    string `json:"approvalPolicy,omitzero"`
	ApprovalsReviewer string `json:"approvalsReviewer,omitzero"`
}

// startThread names no directory: with one, Codex may write the project into config.toml as trusted.
type startThread struct{ overrides }

// resumeThread loads a thread if need be, and subscribes to its events.
type resumeThread struct {
	overrides
	ThreadID     string `json:"threadId"`
	ExcludeTurns bool   `json:"excludeTurns"`
	NewestTurns  limit  `json:"initialTurnsPage"`
}

type limit struct {
	Limit int `json:"limit"`
}

type listThreads struct {
	limit
	Cwd     string `json:"cwd"`
	SortKey string `json:"sortKey"`
}

type readThread struct {
	ThreadID     string `json:"threadId"`
	IncludeTurns bool   `json:"includeTurns"`
}

type leaveThread struct {
	ThreadID string `json:"threadId"`
}

type startTurn struct {
	ThreadID string  `json:"threadId"`
	Input    []input `json:"input"`
	// ClientID comes back in the userMessage item, once the input is in the model's context.
	ClientID string `json:"clientUserMessageId,omitzero"`
}

type input struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

func textInput(text string) []input { return []input{{Type: "text", Text: text}} }

type steerTurn struct {
	startTurn
	TurnID string `json:"expectedTurnId"`
}

type interruptTurn struct {
	ThreadID string `json:"threadId"`
	TurnID   string `json:"turnId"`
}

// revertThread drops a turn and all after it from a thread's history. It touches no file.
type revertThread struct {
	ThreadID string `json:"threadId"`
	TurnID   string `json:"beforeTurnId"`
}

type readRateLimits struct {
	Brief bool `json:"excludeResetCreditDetails"`
}

func (readRateLimits) method() string { return "account/rateLimits/read" }
func (revertThread) method() string   { return "thread/revert" }
func (initialize) method() string     { return "initialize" }
func (readConfig) method() string     { return "config/read" }
func (startThread) method() string    { return "thread/start" }
func (resumeThread) method() string   { return "thread/resume" }
func (listThreads) method() string    { return "thread/list" }
func (readThread) method() string     { return "thread/read" }
func (leaveThread) method() string    { return "thread/unsubscribe" }
func (startTurn) method() string      { return "turn/start" }
func (steerTurn) method() string      { return "turn/steer" }
func (interruptTurn) method() string  { return "turn/interrupt" }

// result is the union of the results that the adapter reads.
type result struct {
	Thread      thread     `json:"thread"`
	Threads     []thread   `json:"data"`
	Turn        turn       `json:"turn"`
	Model       string     `json:"model"`
	Limits      rateLimits `json:"rateLimits"`
	Sandbox     tagged     `json:"sandbox"`
	NewestTurns struct {
		Data []turn `json:"data"`
	} `json:"initialTurnsPage"`
	Config struct {
		Sandbox     string `json:"sandbox_mode"`
		Permissions string `json:"default_permissions"`
	} `json:"config"`
}

// notice is the union of the parameters that the adapter reads, of notifications and of
// app-server's own requests.
type notice struct {
	ThreadID  string       `json:"threadId"`
	TurnID    string       `json:"turnId"`
	Thread    thread       `json:"thread"`
	Turn      turn         `json:"turn"`
	Item      item         `json:"item"`
	ItemID    string       `json:"itemId"`
	Changes   []fileChange `json:"changes"`
	Usage     tokenUsage   `json:"tokenUsage"`
	Limits    rateLimits   `json:"rateLimits"`
	Settings  thread       `json:"threadSettings"`
	RequestID codec.Raw    `json:"requestId"`
	Status    codec.Raw    `json:"status"` // its type depends on the method
}

type tagged struct {
	Type string `json:"type"`
}

type thread struct {
	ID         string `json:"id"`
	Path       string `json:"path"` // of its rollout
	Ephemeral  bool   `json:"ephemeral"`
	Parent     string `json:"parentThreadId"`
	Source     string `json:"threadSource"`
	ForkedFrom string `json:"forkedFromId"`
	Model      string `json:"model"`
}

// conversation tells a thread that a person talks to from a subagent's or a background job's.
func (t thread) conversation() bool {
	return !t.Ephemeral && t.Parent == "" && (t.Source == "" || t.Source == "user")
}

type turn struct {
	ID     string `json:"id"`
	Status string `json:"status"`
	Items  []item `json:"items"`
	Error  struct {
		Message string    `json:"message"`
		Kind    codec.Raw `json:"codexErrorInfo"` // a string or an object
	} `json:"error"`
}
