package transcript

import (
	"slices"
	"sort"
	"time"
)

// Recent is the end of a series, oldest first.
type Recent[T any] struct {
	Items []T
	Cut   bool // older ones were dropped
}

// Newest returns the last item, or the zero T.
func (r *Recent[T]) Newest() (newest T) {
	if len(r.Items) > 0 {
		newest = r.Items[len(r.Items)-1]
	}
	return newest
}

func (r *Recent[T]) add(item T, keep int) {
	if len(r.Items) >= 2*keep {
		r.Items, r.Cut = slices.Clone(r.Items[keep:]), true
	}
	r.Items = append(r.Items, item)
}

// Span is the times after From, up to and including Until.
type Span struct{ From, Until time.Time }

// Holds reports whether t is in the span.
func (s Span) Holds(t time.Time) bool { return t.After(s.From) && !t.After(s.Until) }

// within returns the range of the items in a span.
func within[T any](items []T, span Span, at func(T) time.Time) (first, end int) {
	after := func(t time.Time) int {
		return sort.Search(len(items), func(i int) bool { return at(items[i]).After(t) })
	}
	first = after(span.From)
	return first, max(first, after(span.Until))
}

// Value is a setting, such as the model, with the first and the last record of one run of it.
type Value struct {
	Text      string
	Since, At time.Time
}

// Values is the changes of a setting.
type Values struct{ Recent[Value] }

// AsOf returns the value at t, or the zero Value.
func (v *Values) AsOf(t time.Time) Value {
	_, end := within(v.Items, Span{Until: t}, func(value Value) time.Time { return value.Since })
	if end == 0 {
		return Value{}
	}
	return v.Items[end-1]
}

func (v *Values) see(text string, at time.Time) {
	const longest = 4096
	switch {
	case text == "" || len(text) > longest:
	case v.Newest().Text == text:
		v.Items[len(v.Items)-1].At = at
	default:
		v.add(Value{Text: text, Since: at, At: at}, keptValues)
	}
}

// notBefore keeps a series in order when a client's clock steps back.
func notBefore(at, newest time.Time) time.Time {
	if at.Before(newest) {
		return newest
	}
	return at
}
