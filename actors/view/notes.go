package view

import (
	"cmp"
	"slices"
	"strings"

	"ahub/actors/engine"
	"ahub/protocol/control"
	"ahub/protocol/record"
)

const usualRecall, maxRecall = 10, 100

// Recall searches every note. Those that hold more of the query's words come first, and of those
// the saved ones before the hub's own, and the newer before the older.
func Recall(r engine.Reader, ask control.Recall) (control.Notes, error) {
	type hit struct {
		note  *record.Note
		words int
	}
	var best []hit
	terms, limit := record.Terms(ask.Query), min(cmp.Or(max(0, ask.Limit), usualRecall), maxRecall)
	if len(terms) == 0 && strings.TrimSpace(ask.Query) != "" {
		terms = []string{strings.TrimSpace(ask.Query)} // punctuation alone, such as "->"
	}
	terms = terms[:min(len(terms), 32)]
	settled := func() bool { return len(best) == limit && best[limit-1].words == len(terms) }
	for _, outcomes := range []bool{false, true} {
		if outcomes && (len(terms) == 0 || settled()) {
			break
		}
		err := engine.EachWhere(r, record.NotePrefixOf(outcomes), engine.Descending, mayHold(terms), func(note *record.Note) bool {
			found, text := hit{note: note}, strings.ToLower(note.Full())
			for _, term := range terms {
				if strings.Contains(text, term) {
					found.words++
				}
			}
			if at := slices.IndexFunc(best, func(h hit) bool { return h.words < found.words }); at >= 0 {
				best = slices.Insert(best, at, found)
			} else if found.words > 0 || len(terms) == 0 {
				best = append(best, found)
			}
			best = best[:min(len(best), limit)]
			return !settled()
		})
		if err != nil {
			return control.Notes{}, err
		}
	}
	var notes control.Notes
	for _, h := range best {
		notes.Notes = append(notes.Notes, *h.note)
	}
	return notes, nil
}

// mayHold spares a search the decoding of most notes. A word is stored as it is written; punctuation may be escaped.
func mayHold(terms []string) func(stored []byte) bool {
	if len(terms) == 0 || len(record.Terms(terms[0])) == 0 {
		return nil
	}
	return func(stored []byte) bool {
		text := strings.ToLower(string(stored))
		return slices.ContainsFunc(terms, func(term string) bool { return strings.Contains(text, term) })
	}
}
