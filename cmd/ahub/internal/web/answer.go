package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"ahub/protocol/cockpit"
	"ahub/protocol/codec"
)

var statuses = map[cockpit.ErrorCode]int{
	cockpit.Malformed: http.StatusBadRequest, cockpit.Unauthorized: http.StatusUnauthorized, cockpit.NotFound: http.StatusNotFound,
	cockpit.ProtocolMismatch: http.StatusConflict, cockpit.Internal: http.StatusInternalServerError, cockpit.Unavailable: http.StatusServiceUnavailable,
}

// failure is an error as a client gets it.
type failure struct {
	body   cockpit.Error
	status int
}

func (f *failure) Error() string { return f.body.Error() }

func refusal(code cockpit.ErrorCode, format string, args ...any) *failure {
	return &failure{cockpit.Error{Code: code, Detail: fmt.Sprintf(format, args...), Retryable: code == cockpit.Unavailable}, statuses[code]}
}

func tooLarge(limit int64) *failure {
	why := refusal(cockpit.Malformed, "the body is over the limit of %d KiB; put long text in a file and send its path", limit>>10)
	why.status = http.StatusRequestEntityTooLarge
	return why
}

func fail(w http.ResponseWriter, err error) {
	why, known := errors.AsType[*failure](err)
	if !known {
		why = refusal(cockpit.Internal, "%v", err)
	}
	writeJSON(w, why.status, why.body)
}

func writeJSON[Body any](w http.ResponseWriter, status int, body Body) {
	encoded, err := codec.Marshal(body)
	if err != nil {
		fail(w, err)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(encoded, '\n'))
}

// decode leaves out the decoder's own words, which may quote a prompt.
func decode[Command any](r *http.Request) (command Command, err error) {
	body, err := io.ReadAll(r.Body)
	if over, is := errors.AsType[*http.MaxBytesError](err); is {
		return command, tooLarge(over.Limit)
	}
	if err != nil || codec.Unmarshal(body, &command) != nil {
		return command, refusal(cockpit.Malformed, "the body is no JSON object, or a key has the wrong type; see docs/cockpit.md")
	}
	return command, nil
}

func answering[Command, Answer any](answer func(context.Context, Command) (Answer, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var body Answer
		command, err := decode[Command](r)
		if err == nil {
			body, err = answer(r.Context(), command)
		}
		if err != nil {
			fail(w, err)
			return
		}
		writeJSON(w, http.StatusOK, body)
	}
}
