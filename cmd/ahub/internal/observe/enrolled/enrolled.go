// Package enrolled makes the run document: it enrols one Codex rollout, and checks it against its work tree.
package enrolled

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ahub/cmd/ahub/internal/project"
	"ahub/cmd/ahub/internal/transcript"
	"ahub/persistence/worktree"
	"ahub/protocol/control"
	"ahub/protocol/observation/run"
	"ahub/protocol/record"
	"ahub/protocol/shape"
)

const maxRolloutBytes = 256 << 20

// Observe enrols the selected run unless it is, and reads it. No error names a path.
func Observe(ctx context.Context, p project.Project, s Selection) (run.Observation, error) {
	t, err := s.terms(ctx, p)
	if err != nil {
		return run.Observation{}, err
	}
	binding, err := enrol(p, s.association(), t)
	if err != nil {
		return run.Observation{}, err
	}
	log, reason := t.read(ctx)
	if !s.stillHas(p, t.File, binding.Revision) {
		reason = run.BindingChanged
	}
	o := run.Observation{Schema: 1, Protocol: 1, Binding: binding, CapturedAt: shape.InstantOf(time.Now())}
	if reason == "" {
		verification := shape.Literals[run.Verification]()
		verification.VerifiedAt = o.CapturedAt
		o.Coverage, o.Verification, o.Run = run.Coverage{Status: run.WasRead}, &verification, runOf(log)
		if _, err := run.Write(o); err != nil || log.Faults.BadCount {
			reason = run.InvalidEvidence
		}
	}
	if reason != "" {
		o.Coverage, o.Verification, o.Run = reason.Coverage(), nil, nil
	}
	return o, ctx.Err()
}

// stillHas reports whether the selection is still of this file, and nobody has enrolled it anew.
func (s Selection) stillHas(p project.Project, file string, revision shape.Ident) bool {
	now, _ := s.file(p)
	r, err := load(p)
	return now == file && err == nil && r.Enrolments[s.association()].Revision == revision
}

// read returns the rollout, or why it is withheld.
func (t terms) read(ctx context.Context) (*transcript.Log, run.Reason) {
	log := transcript.Open(record.KindCodex, t.File)
	before, err := os.Stat(t.File)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, run.SourceMissing
	case err == nil && before.Size() > maxRolloutBytes:
		return nil, run.SourceTooLarge
	case err != nil || log.Read() != nil:
		return nil, run.SourceUnreadable
	}
	scope := t.checkScope(ctx, log.Cwd)
	switch after, err := os.Stat(t.File); {
	case err != nil || !os.SameFile(before, after) || before.Size() != after.Size() || !before.ModTime().Equal(after.ModTime()):
		return nil, run.SourceChanged
	case log.Faults.Malformed || log.Unfinished:
		return nil, run.MalformedRecord
	case log.Faults.Unknown:
		return nil, run.UnknownEnvelope
	case log.Faults.BadTime:
		return nil, run.InvalidTimestamp
	case log.ID == "":
		return nil, run.IdentityMissing
	case log.ID != string(t.Thread) || log.Faults.OtherID:
		return nil, run.IdentityMismatch
	}
	return log, scope
}

// checkScope requires that the work tree is one of the project's repository, and that the run never left it.
func (t terms) checkScope(ctx context.Context, cwds transcript.Values) (reason run.Reason) {
	tree, err := worktree.Open(ctx, t.WorkTree, worktree.Denylist{})
	switch {
	case err != nil || t.CommonDir == "" || len(cwds.Items) == 0 || cwds.Cut:
		return run.ScopeUnverified
	case project.RealPath(tree.CommonDir()) != t.CommonDir:
		return run.ScopeMismatch
	}
	for _, cwd := range cwds.Items {
		if !filepath.IsAbs(cwd.Text) {
			return run.ScopeUnverified
		}
		dir := project.RealPath(cwd.Text)
		switch around, err := worktree.Open(ctx, dir, worktree.Denylist{}); {
		case err != nil && strings.HasPrefix(dir+"/", t.WorkTree+"/"): // gone, so that it may have been another repository
			reason = run.ScopeUnverified
		case err != nil || !around.SharesWorkTree(tree):
			return run.ScopeMismatch
		}
	}
	return reason
}

func runOf(log *transcript.Log) *run.Run {
	r := shape.Literals[run.Run]()
	r.NativeID, r.FirstObservedAt, r.LastObservedAt = shape.Ident(log.ID), shape.InstantOf(log.First), shape.InstantOf(log.Last)
	r.Identity = run.Identity{Provider: leafOf(log.Provider), Model: leafOf(log.Model), Effort: leafOf(log.Effort)}
	if total := log.Total(); cmp.Or(total.Input.Known, total.Output.Known, total.Reasoning.Known, total.CacheRead.Known) {
		r.Usage = &run.Usage{
			ObservedAt: shape.InstantOf(total.At), InputTokens: total.Input.Value(), OutputTokens: total.Output.Value(),
			ReasoningTokens: total.Reasoning.Value(), CacheReadTokens: total.CacheRead.Value(),
		}
	}
	switch turn := log.Turn(); turn.Ending {
	case control.EndCompleted:
		r.Execution = run.Execution{Status: run.Complete, ObservedAt: new(shape.InstantOf(turn.End))}
	case control.EndFailed, control.EndQuota:
		r.Execution = run.Execution{Status: run.Errored, ObservedAt: new(shape.InstantOf(turn.End))}
	default:
		r.Execution = run.Execution{Status: run.Unknown}
	}
	return &r
}

// leafOf withholds a name that is a path, as that of a local model may be, or that looks like a secret.
func leafOf(values transcript.Values) *run.Leaf {
	value := values.Newest()
	isPath := strings.Contains(value.Text, ":/") || slices.ContainsFunc(strings.Split(value.Text, "/"), func(part string) bool {
		return part == "" || strings.ContainsAny(part[:1], ".~")
	})
	if isPath || shape.HasSecretMark(value.Text) {
		return nil
	}
	return &run.Leaf{Value: value.Text, ObservedAt: shape.InstantOf(value.At)}
}
