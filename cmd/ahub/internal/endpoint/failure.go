package endpoint

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/openai/openai-go/v3/option"
	"github.com/tidwall/gjson"

	"ahub/protocol/envelope"
)

const maxComplaintBytes = 8 << 10

// Failure is a request that brought no usable answer. Its Error holds nothing that the server wrote.
type Failure struct {
	Status     int           // of HTTP, or zero
	RetryAfter time.Duration // or zero
	// Complaint is the server's own words, which may quote the request.
	Complaint string

	host, what string
}

func (f *Failure) Error() string { return fmt.Sprintf("the endpoint %s %s", f.host, f.what) }

// RateLimited reports whether the provider's quota is the cause.
func (f *Failure) RateLimited() bool { return f.Status == http.StatusTooManyRequests }

// OfTheRequest reports whether the server works, and would refuse the same request again.
func (f *Failure) OfTheRequest() bool {
	return f.Status == http.StatusBadRequest || f.Status == http.StatusRequestEntityTooLarge || f.Status == http.StatusUnprocessableEntity
}

// screen bounds a response, and makes a Failure of one that is no success. The library would
// decode a redirect as an answer, and lose the status of an error that is not JSON.
func screen(request *http.Request, send option.MiddlewareNext) (*http.Response, error) {
	response, err := send(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusOK {
		response.Body = http.MaxBytesReader(nil, response.Body, maxResponseBytes)
		return response, nil
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxComplaintBytes))
	seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16)
	return nil, &Failure{
		Status: response.StatusCode, RetryAfter: time.Duration(seconds) * time.Second, what: meaningOf(response.StatusCode),
		Complaint: envelope.Clip(envelope.OneLine(gjson.GetBytes(body, "error.message").String()), 200),
	}
}

func meaningOf(status int) string {
	meaning := "reports an error"
	switch {
	case status == http.StatusTooManyRequests:
		meaning = "is rate-limited"
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		meaning = "refuses the key; check endpoint.api_key_file"
	case status == http.StatusNotFound:
		meaning = "lacks that path or model; check endpoint.urls and endpoint.model"
	case status < http.StatusMultipleChoices:
		meaning = nonsense
	case status < http.StatusBadRequest:
		meaning = "redirects; put the final URL in endpoint.urls"
	case status < http.StatusInternalServerError:
		meaning = "refuses the request"
	}
	return fmt.Sprintf("%s (HTTP %d)", meaning, status)
}

const nonsense = "answers with something other than the OpenAI API"

func (s *Server) failure(err error) *Failure {
	failure, screened := errors.AsType[*Failure](err)
	if !screened {
		failure = &Failure{what: describe(err)}
	}
	failure.host = s.host
	return failure
}

func describe(err error) string {
	if errors.Is(err, context.DeadlineExceeded) {
		return "did not answer in time"
	}
	if _, long := errors.AsType[*http.MaxBytesError](err); long {
		return fmt.Sprintf("answers with more than %d MiB", maxResponseBytes>>20)
	}
	if broken, ok := errors.AsType[*net.OpError](err); ok {
		return "is down: " + broken.Err.Error()
	}
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "is not trusted: " + untrusted.Err.Error()
	}
	if _, unanswered := errors.AsType[net.Error](err); unanswered || errors.Is(err, context.Canceled) {
		return "gave no answer"
	}
	return nonsense
}
