package enrolled

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"github.com/google/renameio/v2"

	"ahub/cmd/ahub/internal/locate"
	"ahub/cmd/ahub/internal/project"
	"ahub/protocol/codec"
	"ahub/protocol/observation/run"
	"ahub/protocol/shape"
)

const registryFile = "enrolments.json"

// registry keeps the identifiers that a project has allocated. They are random, so none comes
// back after the file is lost.
type registry struct {
	Namespace  shape.Ident            `json:"namespace"`
	Stores     map[string]shape.Ident `json:"stores"`     // by real path
	Enrolments map[string]enrolment   `json:"enrolments"` // by Selection.association
}

type enrolment struct {
	ID       shape.Ident `json:"id"`
	Revision shape.Ident `json:"revision"`
	Terms    terms       `json:"terms"`
}

func allocate(kind string) shape.Ident { return shape.Ident(kind + "-" + rand.Text()) }

func load(p project.Project) (registry, error) {
	r := registry{Namespace: allocate("namespace"), Stores: map[string]shape.Ident{}, Enrolments: map[string]enrolment{}}
	data, err := os.ReadFile(p.StateFile(registryFile))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return r, nil
	case err != nil:
		return r, project.Pathless(err)
	case codec.Unmarshal(data, &r) != nil || r.Stores == nil || r.Enrolments == nil:
		return r, errors.New("it is damaged; delete it, and runs are enrolled under new identifiers")
	}
	return r, nil
}

// enrol returns the binding of an association, with a new revision if its terms have changed.
func enrol(p project.Project, association string, t terms) (binding run.Binding, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("cannot enrol the run in %s/%s: %w", locate.StateDir, registryFile, project.Pathless(err))
		}
	}()
	if err := p.MakeStateDir(); err != nil {
		return binding, err
	}
	lock, err := os.OpenFile(p.StateFile("enrolments.lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return binding, err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return binding, err
	}
	r, err := load(p)
	if err != nil {
		return binding, err
	}
	e, known := r.Enrolments[association]
	if !known {
		e.ID = allocate("binding")
	}
	if r.Stores[t.Store] == "" {
		r.Stores[t.Store] = allocate("store")
	}
	if e.Terms != t {
		e.Revision, e.Terms = allocate("revision"), t
		r.Enrolments[association] = e
		err = r.save(p)
	}
	return run.Binding{Namespace: r.Namespace, ID: e.ID, Revision: e.Revision, SourceScopeID: r.Stores[t.Store], Repo: t.Repo}, err
}

func (r registry) save(p project.Project) error {
	data, err := codec.Marshal(r)
	if err != nil {
		return err
	}
	return renameio.WriteFile(p.StateFile(registryFile), data, 0o600)
}
