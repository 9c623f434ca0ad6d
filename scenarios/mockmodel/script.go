package mockmodel

import (
	"net/http"
	"regexp"
	"time"
)

// Step is one answer of the model: text, a tool call, both, or an error.
type Step struct {
	Text string
	Call *Call
	// Failure replaces the answer with an HTTP error.
	Failure *Failure
	// Hold and Delay stall the stream after its first event, as a model that is still thinking does.
	// Hold lasts until the channel is closed.
	Hold   <-chan struct{}
	Delay  time.Duration
	Header http.Header
}

// Call is a call of a tool.
type Call struct {
	Name string
	// Namespace is where the Responses API files an MCP server's tools.
	Namespace string
	// Input is encoded as JSON, unless it is Freeform.
	Input any
}

// Freeform is the input of a Responses API tool that takes plain text, such as apply_patch.
type Freeform string

// Failure is an error response. Clients retry some statuses; none retries 400.
type Failure struct {
	Status  int
	Type    string
	Message string
}

// Say returns a step that ends the turn with text.
func Say(text string) Step { return Step{Text: text} }

// Use returns a step that calls a tool.
func Use(tool string, input any) Step { return Step{Call: &Call{Name: tool, Input: input}} }

// UseInCodex returns a step that calls a tool of Codex's, which in code mode takes a line of JavaScript.
func UseInCodex(codeMode bool, namespace, tool string, input any) Step {
	if !codeMode {
		return Step{Call: &Call{Namespace: namespace, Name: tool, Input: input}}
	}
	if namespace != "" {
		tool = namespace + "__" + tool
	}
	return Use("exec", Freeform("text(await tools."+tool+"("+encode(input)+"))"))
}

// Fail returns a step that answers with an HTTP error.
func Fail(status int, errorType, message string) Step {
	return Step{Failure: &Failure{Status: status, Type: errorType, Message: message}}
}

// Idle is what the model says when no script applies, or the script has run out.
const Idle = "nothing scripted"

var markers = regexp.MustCompile(`PLAY:\w+`)

// Script registers steps under a name of letters, digits and underscores. It returns the marker
// that starts them when it appears in anything that a client tells the model.
func (m *Model) Script(name string, steps ...Step) string {
	marker := "PLAY:" + name
	m.mu.Lock()
	defer m.mu.Unlock()
	m.scripts[marker] = steps
	return marker
}

// Forget makes the markers of these scripts plain text again.
func (m *Model) Forget(names ...string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, name := range names {
		delete(m.scripts, "PLAY:"+name)
	}
}

// Improvise has answer decide each step in place of the scripts, for one request at a time.
func (m *Model) Improvise(answer func(Request) Step) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.improvise = answer
}

// next finds the newest known marker and counts the model's answers after it. The request alone
// decides, because clients repeat a request whose answer they dropped.
func (m *Model) next(request Request) Step {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.improvise != nil {
		return m.improvise(request)
	}
	var steps []Step
	answering := false // the Responses API lists one answer's text and call as two entries
	for _, entry := range request.history {
		if entry.byModel() {
			if !answering && len(steps) > 0 {
				steps = steps[1:]
			}
			answering = true
			continue
		}
		answering = false
		for _, marker := range markers.FindAllString(entry.raw, -1) {
			if script, known := m.scripts[marker]; known {
				steps = script
			}
		}
	}
	if len(steps) == 0 {
		return Say(Idle)
	}
	return steps[0]
}
