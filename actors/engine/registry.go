package engine

import (
	"strings"
	"sync"

	"github.com/pingcap/failpoint"
)

// registry holds the armed failpoints. The library's own keeps a lock for the whole of a sleep,
// so that replacing the term would wait for it and stall every other failpoint meanwhile.
type registry struct {
	mu    sync.RWMutex
	armed map[string]*armedPoint
}

// armedPoint is one term, from when it is set until it is replaced or cleared.
type armedPoint struct {
	point    failpoint.Failpoint
	term     string
	replaced chan struct{} // nil unless the term can sleep
}

// Enable arms name with term.
func (r *registry) Enable(name, term string) error {
	next := &armedPoint{term: term}
	if strings.Contains(term, "sleep") {
		next.replaced = make(chan struct{})
	}
	err := next.point.Enable(term)
	if err == nil {
		r.replace(name, next)
	}
	return err
}

func (r *registry) replace(name string, next *armedPoint) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if last := r.armed[name]; last != nil && last.replaced != nil {
		close(last.replaced)
	}
	if r.armed == nil {
		r.armed = map[string]*armedPoint{}
	}
	r.armed[name] = next
}

func (r *registry) get(name string) *armedPoint {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.armed[name]
}

// Eval returns the value that name's term yields. An error says only that it yields none.
func (r *registry) Eval(name string) (failpoint.Value, error) {
	armed := r.get(name)
	if armed == nil {
		return nil, failpoint.ErrDisabled
	}
	if armed.replaced == nil {
		return armed.point.Eval()
	}
	yielded := make(chan failpoint.Value, 1)
	go func() {
		value, _ := armed.point.Eval()
		yielded <- value
	}()
	select {
	case value := <-yielded:
		return value, nil
	case <-armed.replaced:
		return nil, failpoint.ErrDisabled
	}
}
