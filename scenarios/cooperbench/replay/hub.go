package replay

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"ahub/protocol/codec"
	"ahub/protocol/config"
	"ahub/protocol/event"
)

// stopLimit is how long a process has between SIGTERM and SIGKILL.
const stopLimit = 10 * time.Second

// hub runs the ahub binary in one project.
type hub struct {
	binary  string
	project string
	home    string // for all that it keeps outside the project
}

// command passes on none of the person's settings, which could lead ahub to a real project.
func (h hub) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, h.binary, args...)
	cmd.Dir, cmd.Env = h.project, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + h.home, "TMPDIR=" + h.home, "GIT_CONFIG_NOSYSTEM=1"}
	// In a group of its own it gets no Ctrl-C, so that the play ends its processes in order.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, stopLimit
	return cmd
}

// up returns once the hub is ready. It runs as our child, until stop.
func (h hub) up(ctx context.Context, mode config.Coordination) (stop func(), err error) {
	args := []string{"up", "--foreground"}
	if mode == config.TurnFree {
		args = append(args, "--turn-free")
	}
	serving, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, cancel)() // only while it starts
	var complaints strings.Builder
	cmd := h.command(serving, args...)
	cmd.Stderr = &complaints
	printed, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		cancel()
		return nil, fmt.Errorf("ahub up: %w", err)
	}
	stop = func() {
		cancel()
		_ = cmd.Wait() // the play has been judged, or has its own error
	}
	if _, err := bufio.NewReader(printed).ReadString('\n'); err != nil {
		stop()
		return nil, fmt.Errorf("`%s up` ended with %s and no hub: %s", h.binary, cmd.ProcessState, strings.TrimSpace(complaints.String()))
	}
	return stop, nil
}

func output(cmd *exec.Cmd) ([]byte, error) {
	var complaints strings.Builder
	cmd.Stderr = &complaints
	printed, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("ahub %s: %w: %s", cmd.Args[1], err, strings.TrimSpace(complaints.String()))
	}
	return printed, err
}

func ask[T any](ctx context.Context, h hub, args ...string) (answer T, err error) {
	printed, err := output(h.command(ctx, append(args, "--json")...))
	if err == nil {
		err = codec.Unmarshal(printed, &answer)
	}
	return answer, err
}

// countEvents returns how many events there are of each type.
func (h hub) countEvents(ctx context.Context) (map[string]int, error) {
	printed, err := output(h.command(ctx, "export"))
	counts := map[string]int{}
	for line := range strings.Lines(string(printed)) {
		var header event.Header
		if err := codec.Unmarshal([]byte(line), &header); err != nil {
			return nil, fmt.Errorf("ahub export: %w", err)
		}
		counts[header.Type]++
	}
	return counts, err
}
