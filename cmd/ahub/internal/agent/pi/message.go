package pi

import (
	"strings"

	"ahub/protocol/codec"
)

// The reasons for which Pi's model stopped, other than to call tools or at its length limit.
const (
	stopDone    = "stop"
	stopError   = "error"
	stopAborted = "aborted"
)

// message is one entry of Pi's conversation.
type message struct {
	Role    string  `json:"role"`
	Content content `json:"content"`

	// The rest is set if the model wrote it.
	StopReason    string `json:"stopReason"`
	Error         string `json:"errorMessage"`
	Provider      string `json:"provider"`
	Model         string `json:"model"`
	ResponseModel string `json:"responseModel"`
	ResponseID    string `json:"responseId"`
	Usage         usage  `json:"usage"`
}

type usage struct {
	Input      int64 `json:"input"`
	Output     int64 `json:"output"`
	CacheRead  int64 `json:"cacheRead"`
	CacheWrite int64 `json:"cacheWrite"`
}

type content []part

type part struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// UnmarshalJSON also takes a lone string, as a user's message may be.
func (c *content) UnmarshalJSON(data []byte) error {
	if codec.Raw(data).Kind() != '"' {
		return codec.Unmarshal(data, (*[]part)(c))
	}
	*c = content{{Type: "text"}}
	return codec.Unmarshal(data, &(*c)[0].Text)
}

func (c content) text() string {
	var texts []string
	for _, part := range c {
		if part.Type == "text" {
			texts = append(texts, part.Text)
		}
	}
	return strings.Join(texts, "\n")
}

func (c content) count(partType string) (n int) {
	for _, part := range c {
		if part.Type == partType {
			n++
		}
	}
	return n
}
