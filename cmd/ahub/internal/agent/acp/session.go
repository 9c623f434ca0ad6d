package acp

import (
	"errors"
	"fmt"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"ahub/cmd/ahub/internal/build"
	"ahub/protocol/tool"
)

// open greets the agent, opens its session and says that it is ready.
func (a *adapter) open() error {
	agent, err := call[sdk.InitializeResponse](a, sdk.AgentMethodInitialize, sdk.InitializeRequest{
		ProtocolVersion: sdk.ProtocolVersionNumber, ClientInfo: &sdk.Implementation{Name: tool.Server, Version: build.Version()},
	})
	if err != nil {
		return fmt.Errorf("%w; check that the command starts the agent's ACP mode", err)
	}
	if agent.ProtocolVersion != sdk.ProtocolVersionNumber {
		return fmt.Errorf("the agent speaks version %d of ACP, and ahub version %d; use a release that does too", agent.ProtocolVersion, sdk.ProtocolVersionNumber)
	}
	can := agent.AgentCapabilities
	id, err := a.openSession(can)
	if err != nil {
		return err
	}
	a.mu.Lock()
	a.id = id
	a.mu.Unlock()
	var warnings []string
	if can.LoadSession || can.SessionCapabilities.Resume != nil {
		a.session.RememberSession(string(id))
	} else if a.session.Revived {
		warnings = append(warnings, "this agent cannot resume a session, so it has a new one")
	}
	a.session.Ready(warnings...)
	return nil
}

func (a *adapter) openSession(can sdk.AgentCapabilities) (id sdk.SessionId, err error) {
	dir, servers := a.session.Dir, []sdk.McpServer{a.hubServer()}
	switch id = sdk.SessionId(a.session.Resumed); {
	case id == "":
		var opened sdk.NewSessionResponse
		opened, err = call[sdk.NewSessionResponse](a, sdk.AgentMethodSessionNew, sdk.NewSessionRequest{Cwd: dir, McpServers: servers})
		if id = opened.SessionId; err == nil && id == "" {
			err = errors.New("the agent's answer to session/new names no session, which ACP requires")
		}
	case can.SessionCapabilities.Resume != nil: // it spares the replay
		_, err = call[sdk.ResumeSessionResponse](a, sdk.AgentMethodSessionResume, sdk.ResumeSessionRequest{SessionId: id, Cwd: dir, McpServers: servers})
	default:
		_, err = call[sdk.LoadSessionResponse](a, sdk.AgentMethodSessionLoad, sdk.LoadSessionRequest{SessionId: id, Cwd: dir, McpServers: servers})
	}
	return id, err
}

func (a *adapter) hubServer() sdk.McpServer {
	server := &sdk.McpServerStdio{Name: tool.Server, Command: a.session.Binary, Args: []string{"mcp"}}
	for _, entry := range a.session.Identity() {
		name, value, _ := strings.Cut(entry, "=")
		server.Env = append(server.Env, sdk.EnvVariable{Name: name, Value: value})
	}
	return sdk.McpServer{Stdio: server}
}
