package claude

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"ahub/cmd/ahub/internal/earlyhook"
	"ahub/cmd/ahub/internal/transcript"
	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
)

// eventName names a point at which Claude Code runs hooks.
type eventName string

const (
	sessionStart       eventName = "SessionStart"
	userPromptSubmit   eventName = "UserPromptSubmit"
	preToolUse         eventName = "PreToolUse"
	permissionRequest  eventName = "PermissionRequest"
	postToolUse        eventName = "PostToolUse"
	postToolUseFailure eventName = "PostToolUseFailure"
	postToolBatch      eventName = "PostToolBatch" // the only one after a denied or invalid call
	stop               eventName = "Stop"
	stopFailure        eventName = "StopFailure"
)

// payload is the part of a hook's input that the hub uses.
type payload struct {
	Event       eventName          `json:"hook_event_name"`
	Transcript  string             `json:"transcript_path"`
	Subagent    string             `json:"agent_id"`
	Source      string             `json:"source"`
	Prompt      string             `json:"prompt"`
	Tool        string             `json:"tool_name"`
	ToolUse     string             `json:"tool_use_id"`
	ToolInput   codec.Raw          `json:"tool_input"` // its shape depends on the tool
	ToolResult  codec.Raw          `json:"tool_response"`
	Cwd         string             `json:"cwd"`
	Interrupted bool               `json:"is_interrupt"`
	Continued   bool               `json:"stop_hook_active"`
	Failure     transcript.Failure `json:"error"`
	LastMessage string             `json:"last_assistant_message"`
}

// request is one run of `ahub hook`.
type request struct {
	identity
	payload
	mode      earlyhook.Mode
	claudePID int       // zero if unknown
	at        time.Time // when the hook began, which a suspended hub learns much later
	arrived   time.Time
	startup   time.Duration // from at until the hub had its header
}

var (
	errHeader  = errors.New("not a hook's header")
	errVersion = errors.New("the running hub is another version of ahub, so no mail arrives; run `ahub kill` and `ahub up`")
)

func readRequest(in *bufio.Reader) (request, error) {
	var hook request
	line, err := in.ReadSlice('\n')
	if err != nil {
		return hook, err
	}
	fields := strings.Split(strings.TrimSuffix(string(line), "\n"), " ")
	if len(fields) < 3 {
		return hook, errHeader
	}
	hook.mode = earlyhook.Mode(fields[2])
	if fields[1] != strconv.Itoa(control.Version) {
		return hook, errVersion
	}
	if len(fields) != 8 {
		return hook, errHeader
	}
	var startedMs envelope.Millis
	var length uint32
	if _, err := fmt.Sscan(strings.Join(fields[5:], " "), &hook.claudePID, &startedMs, &length); err != nil || length > earlyhook.MaxPayloadBytes {
		return hook, errHeader
	}
	hook.identity, hook.at = identity{peer: envelope.PeerID(fields[3]), session: fields[4]}, startedMs.Time()
	hook.arrived = time.Now()
	hook.startup = max(0, hook.arrived.Sub(hook.at))
	body := make([]byte, length)
	if _, err := io.ReadFull(in, body); err != nil {
		return hook, err
	}
	return hook, errors.Join(hook.peer.Check(), codec.Unmarshal(body, &hook.payload))
}

// refusal is silent, since the agent can do nothing about it, unless the person at the terminal can.
func refusal(hook request, err error) reply {
	if errors.Is(err, errVersion) && hook.mode == earlyhook.Event {
		return output{Notice: noticePrefix + err.Error()}.reply()
	}
	return reply{}
}

const noticePrefix = "agent-hub: "

// output is what a hook says to Claude Code. It never holds a permission decision.
type output struct {
	Notice   string       `json:"systemMessage,omitzero"` // for the terminal
	ForModel modelContext `json:"hookSpecificOutput,omitzero"`
}

type modelContext struct {
	Event eventName `json:"hookEventName"`
	Text  string    `json:"additionalContext"`
}

func (o output) reply() reply {
	if o == (output{}) {
		return reply{}
	}
	text, _ := codec.Marshal(o) // strings always encode
	return reply{text: text}
}

// announce names the senders of the messages framed in text, or returns "" if there are none.
func announce(text string) string {
	all := envelope.SendersIn(text)
	var senders []envelope.PeerID
	for _, sender := range all {
		if !slices.Contains(senders, sender) {
			senders = append(senders, sender)
		}
	}
	names := envelope.Printable(envelope.JoinPeers(senders))
	switch len(all) {
	case 0:
		return ""
	case 1:
		return noticePrefix + "message from " + names
	default:
		return fmt.Sprintf("%s%d messages from %s", noticePrefix, len(all), names)
	}
}
