//go:build clients

package soak_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"time"

	"ahub/protocol/codec"
	"ahub/protocol/control"
	"ahub/protocol/record"
	"ahub/scenarios/hubtest"
)

// usage is what the hub's process holds.
type usage struct{ AnonymousKiB, Descriptors, Goroutines int }

// within leaves room for what Badger's memtables and tables come to at any one moment.
func (u usage) within(baseline usage) bool {
	return u.AnonymousKiB <= baseline.AnonymousKiB+12<<10 && u.Descriptors <= baseline.Descriptors+8 && u.Goroutines <= baseline.Goroutines+4
}

// atRest waits until every peer is attached and has read all its mail, and then for the usage to
// come within a baseline, or with none to stop falling.
func (s *soak) atRest(baseline usage) (least usage) {
	hubtest.Eventually(s.t, "all mail is read", func() bool {
		s.retryUncertain()
		status := s.Status()
		return len(status.Peers) == *peers && len(s.Queue("--open")) == 0 &&
			!slices.ContainsFunc(status.Peers, func(peer control.PeerStatus) bool { return peer.State == record.Offline })
	})
	s.mail.resting.Store(true)
	defer s.mail.resting.Store(false)
	var access struct {
		Origin string `json:"origin"`
		Token  string `json:"token"`
	}
	if err := codec.Unmarshal([]byte(s.Run("ui", "--token")), &access); err != nil {
		s.t.Fatal(err)
	}
	// The hub gives memory back over its first 20 idle seconds.
	for end := time.Now().Add(min(*length/4, 30*time.Second)); ; time.Sleep(time.Second) {
		least = s.measure(access.Origin, access.Token)
		if time.Now().After(end) && (baseline == usage{} || least.within(baseline) || time.Since(end) > hubtest.Patience) {
			return least
		}
	}
}

func (s *soak) measure(origin, token string) usage {
	request, _ := http.NewRequestWithContext(s.t.Context(), http.MethodGet, origin+"/metrics", nil)
	request.Header.Set("Authorization", "Bearer "+token)
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	metrics, _ := io.ReadAll(response.Body)
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.pid))
	descriptors, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", s.pid))
	return usage{s.number(status, `RssAnon:\s+`), len(descriptors), s.number(metrics, `\ngo_goroutines `)}
}

func (s *soak) number(text []byte, after string) int {
	found := regexp.MustCompile(after + `(\d+)`).FindSubmatch(text)
	if found == nil {
		s.t.Fatalf("no %q in:\n%s", after, text)
	}
	number, _ := strconv.Atoi(string(found[1]))
	return number
}
