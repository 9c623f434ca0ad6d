package console

import "ahub/protocol/control"

// Failpoints lists a hub's failpoints.
func Failpoints(points []control.Failpoint) string {
	var t table
	t.add("FAILPOINT", "TERM", "AN ERROR THERE")
	for _, point := range points {
		t.add(point.Name, point.Term, point.OnError)
	}
	return t.String()
}
