// Package endpoint talks to the OpenAI-compatible server that the config names, and to no other.
package endpoint

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"ahub/cmd/ahub/internal/project"
	"ahub/protocol/config"
)

const (
	envKey           = "OMNIROUTE_API_KEY"
	probeLimit       = 4 * time.Second
	maxResponseBytes = 4 << 20
	configFile       = ".agenthub/config.local.json"
)

// ErrNone means that the config names no endpoint.
var ErrNone = errors.New("no endpoint is configured; set endpoint.urls and endpoint.model in " + configFile +
	`, such as {"endpoint": {"urls": ["http://localhost:11434/v1"], "model": "qwen3"}}`)

// Endpoint is the configured URLs, of which one is used at a time.
type Endpoint struct {
	servers []*Server
}

// Server is one URL of an Endpoint.
type Server struct {
	host, model string
	// options stand in for openai.NewClient, which would take keys and headers from OPENAI_* variables.
	options []option.RequestOption
}

// New checks the settings and reads their key files. It sends nothing.
func New(p project.Project, settings config.Endpoint) (*Endpoint, error) {
	if len(settings.URLs) == 0 {
		return nil, ErrNone
	}
	if settings.Model == "" {
		return nil, errors.New("no model is configured; set endpoint.model in " + configFile)
	}
	// With no proxy and no redirect, a request goes to the host that was judged fit to see it.
	direct := &http.Client{
		Transport:     &http.Transport{ForceAttemptHTTP2: true, IdleConnTimeout: time.Minute},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	var endpoint Endpoint
	for i, address := range settings.URLs {
		parsed, err := url.Parse(address)
		if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
			return nil, fmt.Errorf("entry %d of endpoint.urls is no URL; write one such as http://localhost:11434/v1", i+1)
		}
		options, err := credentials(p, settings, parsed)
		if err != nil {
			return nil, err
		}
		// A retry by the library would be a request that no budget admitted.
		options = append(options, option.WithBaseURL(address), option.WithHTTPClient(direct), option.WithMaxRetries(0), option.WithMiddleware(screen))
		endpoint.servers = append(endpoint.servers, &Server{host: parsed.Host, model: settings.Model, options: options})
	}
	return &endpoint, nil
}

func credentials(p project.Project, settings config.Endpoint, to *url.URL) (options []option.RequestOption, err error) {
	read := func(key, file string) string {
		secret, readErr := os.ReadFile(p.Path(file))
		if readErr != nil {
			err = fmt.Errorf("cannot read endpoint.%s: %w; correct it in %s", key, readErr, configFile)
		}
		return strings.TrimSpace(string(secret))
	}
	key := strings.TrimSpace(os.Getenv(envKey))
	if settings.APIKeyFile != "" {
		key = read("api_key_file", settings.APIKeyFile)
	}
	if key != "" {
		options = append(options, option.WithAPIKey(key))
	}
	if slices.ContainsFunc(settings.AccessHosts, func(host string) bool {
		return strings.EqualFold(host, to.Hostname()) || strings.EqualFold(host, to.Host)
	}) {
		options = append(options,
			option.WithHeader("CF-Access-Client-Id", read("cf_client_id_file", settings.CFClientIDFile)),
			option.WithHeader("CF-Access-Client-Secret", read("cf_client_secret_file", settings.CFClientSecretFile)))
	}
	return options, err
}

// Find returns the first server that lists its models. If none does, the error is the first one's Failure.
func (e *Endpoint) Find(ctx context.Context) (*Server, error) {
	var first error
	for _, server := range e.servers {
		err := server.probe(ctx)
		if err == nil {
			return server, nil
		}
		if first == nil {
			first = err
		}
	}
	return nil, first
}

func (s *Server) probe(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, probeLimit)
	defer cancel()
	models := openai.NewModelService(s.options...)
	if _, err := models.List(ctx); err != nil {
		return s.failure(err)
	}
	return nil
}

// Ask puts one question to the model, with no tools.
func (e *Endpoint) Ask(ctx context.Context, instructions, question string) (string, error) {
	server, err := e.Find(ctx)
	if err != nil {
		return "", err
	}
	reply, err := server.Complete(ctx, []Message{{Role: System, Text: instructions}, {Role: User, Text: question}}, nil)
	if reply.Truncated {
		return "", ErrTruncated
	}
	return reply.Answer(), err
}
