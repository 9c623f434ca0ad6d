// Package dashboard is the hub's web page. The hub renders each section and pushes those that
// change, so the page's script knows nothing of tasks or peers. Whoever mounts it checks access.
package dashboard

import (
	"context"
	"embed"
	"net/http"

	"ahub/cmd/ahub/internal/project"
	"ahub/protocol/codec"
	"ahub/protocol/control"
)

// Hub is what the dashboard needs of a running hub.
type Hub interface {
	// DoOnce gives a command or asks for a listing as the console. A change takes effect once for each id.
	DoOnce(ctx context.Context, command control.Command, id control.RequestID) (codec.Raw, error)
	// Changed returns a channel that is closed at the next commit.
	Changed() <-chan struct{}
	// EventFile returns the path of events.jsonl.
	EventFile() string
	// Project returns the project that the hub serves.
	Project() project.Project
}

//go:embed assets templates
var files embed.FS

// New returns the handler of /, /assets/ and /ui/.
func New(hub Hub) http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, files, "assets/page.html") })
	routes.Handle("GET /assets/{name}", http.FileServerFS(files))
	routes.Handle("GET /ui/sections", &press{hub: hub})
	routes.Handle("GET /ui/found", finder{hub})
	routes.Handle("POST /ui/do", actions{hub})
	routes.Handle("GET /ui/projects", pagesOnly(switcher{hub}.list))
	routes.Handle("POST /ui/projects/{id}", pagesOnly(switcher{hub}.link))
	return routes
}

// action is one thing that a person asked for, however often the page has to send it. A listing needs no id.
type action struct {
	hub Hub
	id  control.RequestID
}

func give[R control.Result](ctx context.Context, a action, command control.For[R]) (result R, err error) {
	encoded, err := a.hub.DoOnce(ctx, command, a.id)
	if err == nil {
		err = codec.Unmarshal(encoded, &result)
	}
	return result, err
}
