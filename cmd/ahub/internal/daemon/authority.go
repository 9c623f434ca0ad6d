package daemon

import (
	"ahub/cmd/ahub/internal/ancestry"
	"ahub/protocol/control"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
)

// authorize refuses a process below an agent every role but that of the agent's own tools.
func (d *daemon) authorize(client ancestry.Client, role control.Role, peer envelope.PeerID) *control.Error {
	origin, err := d.tracer.Origin(client)
	switch {
	case err != nil:
		return control.Errorf(control.CodeForbidden,
			"the hub cannot tell whether a person or an agent runs this: %v; run it again in a terminal on the hub's machine, and in its container if it has one", err)
	case !origin.Confined:
		return nil
	case origin.Peer == "":
		return control.Errorf(control.CodeForbidden, "this runs under a task's check, which may not use the hub; take it out of the check's command")
	case role == control.RoleTools && peer == origin.Peer:
		return nil
	case role == control.RoleConsole:
		return control.Errorf(control.CodeForbidden,
			"this runs under the agent %s, so it cannot act for a person; keep the agent's AGENTHUB_ variables to act as %[1]s, or ask the user to run it in their own terminal", origin.Peer)
	default:
		return control.Errorf(control.CodeForbidden,
			"this runs under the agent %s, so it cannot attach or act as another peer; keep the agent's AGENTHUB_ variables to act as %[1]s", origin.Peer)
	}
}

// admitsHook spares nearly every hook the reading of its ancestry: a session is proof enough,
// since the peer checks it, and with no launcher and no check nothing is confined.
func (d *daemon) admitsHook(client ancestry.Client, peer envelope.PeerID, session string) bool {
	return session != "" || !d.runsChecks && !d.tracer.HasLaunchers() || d.authorize(client, control.RoleTools, peer) == nil
}

// noteLauncher must precede the welcome, after which a launcher starts its agent.
func (c *connection) noteLauncher(hello control.Hello) {
	if hello.Role != control.RolePeer || hello.Kind == record.KindMCP {
		return
	}
	if err := c.daemon.tracer.Launches(c.client, c.caller.Peer); err != nil {
		c.daemon.host.logf("PEER", "the launcher of %s could not be recorded: %v", c.caller.Peer, err)
	}
}
