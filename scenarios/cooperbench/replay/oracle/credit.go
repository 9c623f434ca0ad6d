package oracle

import "slices"

func (j *judge) checkCredits(told telling) {
	for _, d := range told.diffs {
		if len(d.credited) > 0 {
			j.checkAuthors(d.credited, func(path string) bool { return path == d.path }, d.path)
			j.checkLines(d)
		}
	}
	for _, n := range told.named {
		if len(n.credited) > 0 {
			j.checkAuthors(n.credited, func(path string) bool { return lists(n.list, path) }, n.list)
		}
	}
}

func (j *judge) checkAuthors(credited []Agent, meant func(path string) bool, what string) {
	j.Checked[CreditsChecked]++
	for _, a := range credited {
		if !j.wrote(func(w *write) bool { return w.Agent == a && w.Tool.edits() && meant(w.Path) }) {
			j.find(FalseCredit, "%s was credited with a change of %s, and had made no edit there", a.Peer(), what)
		}
	}
}

// checkLines passes over a line that nobody changed: a diff may drop and add it to get around a change.
func (j *judge) checkLines(d *diff) {
	for _, line := range d.net.sorted() {
		var maker *write
		for _, w := range j.writes {
			if w.Path != d.path || !hasWord(line) || !sameSign(w.delta[line], d.net[line]) {
				continue
			}
			if maker = w; w.Tool.edits() && slices.Contains(d.credited, w.Agent) {
				maker = nil
				break
			}
		}
		if maker != nil {
			j.find(FalseCredit, "%s was credited with %q in %s, which %s changed with %s", d.credited[0].Peer(), line, d.path, maker.Agent.Peer(), maker.Tool)
			return
		}
	}
}
