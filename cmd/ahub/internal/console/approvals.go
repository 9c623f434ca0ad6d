package console

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// How much of a payload is shown unasked.
const (
	glimpseLines = 20
	glimpseChars = 1500
)

// Approvals lists the requests that wait for a person.
func Approvals(open []record.Permission, now envelope.Millis) string {
	if len(open) == 0 {
		return "Nothing waits for your approval.\n"
	}
	var out strings.Builder
	for _, request := range open {
		out.WriteString(approvalHeading(request, now) + "\n" + glimpse(request))
	}
	return out.String()
}

// WholeApproval shows a request with all that would run.
func WholeApproval(request record.Permission, now envelope.Millis) string {
	if request.Payload == "" {
		request.Private = false
		return Approvals([]record.Permission{request}, now)
	}
	return approvalHeading(request, now) + "\n" + payload(request.Payload) + answers(request)
}

func approvalHeading(request record.Permission, now envelope.Millis) string {
	return Line(fmt.Sprintf("%s asks to use %s, and waits %s more", request.Peer, request.Tool, span(request.ExpiresAt.Sub(now))))
}

// glimpse offers the answers only below a payload that it shows whole.
func glimpse(request record.Permission) string {
	lines := strings.SplitAfterN(request.Payload, "\n", glimpseLines+1)
	shown := envelope.Clip(strings.Join(lines[:min(len(lines), glimpseLines)], ""), glimpseChars)
	switch {
	case request.Private:
		return fmt.Sprintf("  It is about a PII task; read it with: ahub permit %s\n", request.ID)
	case request.Payload == "":
		return "  Its client does not tell what would run.\n" + answers(request)
	case shown != request.Payload:
		return payload(shown) + fmt.Sprintf("  That is not all of its %d characters; read them with: ahub permit %s\n", utf8.RuneCountInString(request.Payload), request.ID)
	default:
		return payload(shown) + answers(request)
	}
}

func payload(text string) string { return Body(Exact(text)) }

// Exact is envelope.Printable for text that is to run. It also spells out a carriage return before
// a line feed, and the characters that have no width.
func Exact(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r == '\r' || r >= utf8.RuneSelf && unicode.In(r, unicode.Cf, unicode.Zl, unicode.Zp) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return envelope.Printable(out.String())
}

func answers(request record.Permission) string {
	options := "allow|deny"
	if slices.Contains(request.Options, record.AllowAlways) {
		options = "allow|always|deny"
	}
	return fmt.Sprintf("  ahub permit %s %s\n", request.ID, options)
}
