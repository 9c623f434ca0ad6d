package enrolled

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/uuid"

	"ahub/cmd/ahub/internal/project"
	"ahub/cmd/ahub/internal/seat"
	"ahub/persistence/worktree"
	"ahub/protocol/envelope"
	"ahub/protocol/record"
	"ahub/protocol/shape"
)

// Selection is the run that a person asks about: a peer's latest, or else the one in a file.
type Selection struct {
	Peer     envelope.PeerID
	Rollout  string      // absolute
	Thread   shape.Ident // by default the one in the file's name
	WorkTree string      // absolute; by default the project's root
	Repo     shape.Repo
}

// terms is all that a revision stands for.
type terms struct {
	Repo      shape.Repo  `json:"repo"`
	Thread    shape.Ident `json:"thread"`
	Store     string      `json:"store"`
	File      string      `json:"file"`
	WorkTree  string      `json:"workTree"`
	CommonDir string      `json:"commonDir"` // the project's; empty if git cannot tell
}

// Unselectable says that a Selection names no run.
type Unselectable struct{ error }

func (s Selection) association() string {
	if s.Rollout == "" {
		return "peer:" + string(s.Peer)
	}
	return "file:" + s.Rollout
}

func (s Selection) file(p project.Project) (string, error) {
	if s.Rollout != "" {
		return project.RealPath(s.Rollout), nil
	}
	launches, _ := seat.NewShelf(p).List() // a damaged record of another launch is no obstacle
	for _, launch := range slices.Backward(launches) {
		if launch.Peer == s.Peer && launch.Kind == record.KindCodex && len(launch.Visits) > 0 {
			return project.RealPath(launch.Visits[len(launch.Visits)-1].Path), nil
		}
	}
	return "", Unselectable{fmt.Errorf("no Codex has had a thread here as %s; name a peer of `ahub codex`, or a file with --rollout", s.Peer)}
}

func (s Selection) terms(ctx context.Context, p project.Project) (terms, error) {
	file, err := s.file(p)
	if err != nil {
		return terms{}, err
	}
	t := terms{Repo: s.Repo, Thread: cmp.Or(s.Thread, threadNaming(file)), Store: storeOf(file), File: file, WorkTree: project.RealPath(cmp.Or(s.WorkTree, p.WorkTree()))}
	if t.Thread == "" {
		return t, Unselectable{errors.New("the file's name does not end in a thread's id and .jsonl; say which thread it must hold with --thread")}
	}
	if tree, err := worktree.Open(ctx, p.WorkTree(), worktree.Denylist{}); err == nil {
		t.CommonDir = project.RealPath(tree.CommonDir())
	}
	return t, ctx.Err()
}

func threadNaming(file string) shape.Ident {
	name := strings.TrimSuffix(filepath.Base(file), ".jsonl")
	if id := name[max(0, len(name)-len(uuid.Nil.String())):]; uuid.Validate(id) == nil {
		return shape.Ident(id)
	}
	return ""
}

// storeOf returns Codex's home for a file in its sessions/YYYY/MM/DD, and otherwise the file's directory.
func storeOf(file string) string {
	if sessions := filepath.Join(file, "../../../.."); filepath.Base(sessions) == "sessions" {
		return filepath.Dir(sessions)
	}
	return filepath.Dir(file)
}
