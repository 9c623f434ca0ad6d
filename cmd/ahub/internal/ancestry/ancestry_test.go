package ancestry

import (
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"testing"

	"ahub/cmd/ahub/internal/project"
	"ahub/scenarios/hubtest/leak"
)

const envSocket = "ANCESTRY_TEST_SOCKET"

// With envSocket set, this program is a client that starts another for each byte that it is sent.
func TestMain(m *testing.M) {
	if os.Getenv(envSocket) == "" {
		leak.Guard()
		os.Exit(m.Run())
	}
	socket, err := new(net.Dialer).Dial("unix", os.Getenv(envSocket))
	for err == nil {
		if _, err = io.ReadFull(socket, make([]byte, 1)); err == nil {
			err = exec.Command(os.Args[0]).Start() //nolint:noctx // it ends with its connection
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startClient(t *testing.T) (p project.Project, client *exec.Cmd, accept func() Client) {
	t.Helper()
	p.Root = t.TempDir()
	must(t, p.MakeStateDir())
	t.Chdir(p.Root) // for a short path
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: "socket"})
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	self, err := os.Executable()
	must(t, err)
	client = exec.CommandContext(t.Context(), self)
	client.Env = []string{envSocket + "=socket"}
	must(t, client.Start())
	t.Cleanup(func() { _ = client.Wait() })
	return p, client, func() Client {
		socket, err := listener.AcceptUnix()
		must(t, err)
		t.Cleanup(func() { _ = socket.Close() })
		return Accepted(socket)
	}
}

func TestTheChildOfALauncherIsConfinedUnderTheNextHubToo(t *testing.T) {
	p, _, accept := startClient(t)
	holder, unaware, tracer := accept(), NewTracer(p), NewTracer(p)
	must(t, tracer.Launches(holder, "ann"))
	for clock() <= holder.accepted {
		continue // until a child would be younger than the attachment
	}
	_, err := holder.socket.Write([]byte{0})
	must(t, err)
	child, anns := accept(), Origin{Confined: true, Peer: "ann"}
	for name, c := range map[string]struct {
		tracer *Tracer
		client Client
		want   Origin
	}{
		"the launcher itself":     {tracer, holder, Origin{}},
		"its child":               {tracer, child, anns},
		"after a restart":         {NewTracer(p), child, anns},
		"below any other process": {unaware, child, Origin{}},
	} {
		if got, err := c.tracer.Origin(c.client); got != c.want || err != nil {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestAProcessThatIsNotThereHasNoOrigin(t *testing.T) {
	p, cmd, accept := startClient(t)
	client, tracer := accept(), NewTracer(p)
	if _, err := tracer.Origin(Client{socket: client.socket, accepted: 1}); !errors.Is(err, errGone) {
		t.Errorf("for a process younger than its connection, got %v", err)
	}
	must(t, client.socket.CloseWrite())
	must(t, cmd.Wait())
	if _, err := tracer.Origin(client); err == nil {
		t.Error("a process that has exited has an origin")
	}
}
