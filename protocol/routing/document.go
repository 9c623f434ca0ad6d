package routing

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// entry is one key of a TOML document with its value, wherever tables and dots put it.
type entry struct {
	path  []string
	line  int
	texts []text
	other bool // the value, or an item of it, is no string
	truth *bool
}

// text is a string value.
type text struct {
	value   string
	line    int
	escaped bool // in double quotes, where TOML reads backslashes
}

// document walks TOML's syntax tree, since a decoded value no longer has a line or quotes.
type document struct {
	parser  unstable.Parser
	entries []entry
	line    int // of offset
	offset  uint32
}

// entriesOf returns the keys of a valid document, in order.
func entriesOf(name string, source []byte) ([]entry, error) {
	if err := toml.Unmarshal(source, new(struct{})); err != nil {
		return nil, syntaxError(name, source, err)
	}
	d := newDocument(source)
	var table []string
	for d.parser.NextExpression() {
		if node := d.parser.Expression(); node.Kind == unstable.KeyValue {
			d.add(table, node)
		} else {
			table, _ = d.key(nil, node)
		}
	}
	return d.entries, d.parser.Error()
}

func syntaxError(name string, source []byte, err error) error {
	problem, advice := strings.TrimPrefix(err.Error(), "toml: "), "correct the TOML there"
	if strings.Contains(problem, "escape") {
		advice = "put text with backslashes in single quotes"
	}
	located, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return fmt.Errorf("%s: %s; %s", name, problem, advice)
	}
	line, column := located.Position()
	// The library names only the first byte of a character, such as a pasted no-break space or curly quote.
	if lines := bytes.Split(source, []byte("\n")); line <= len(lines) && column <= len(lines[line-1]) {
		if found, size := utf8.DecodeRune(lines[line-1][column-1:]); size > 1 {
			problem, advice = fmt.Sprintf("unexpected character %q", found), "retype the line with plain spaces and quotes"
		}
	}
	return fmt.Errorf("%s, line %d: %s; %s", name, line, problem, advice)
}

func newDocument(source []byte) *document {
	d := &document{line: 1}
	d.parser.Reset(source)
	return d
}

// lineOf takes nodes in the order of the source.
func (d *document) lineOf(node *unstable.Node) int {
	d.line += bytes.Count(d.parser.Data()[d.offset:node.Raw.Offset], []byte("\n"))
	d.offset = node.Raw.Offset
	return d.line
}

func (d *document) key(table []string, node *unstable.Node) (path []string, line int) {
	path = slices.Clone(table)
	for parts := node.Key(); parts.Next(); {
		path, line = append(path, string(parts.Node().Data)), d.lineOf(parts.Node())
	}
	return path, line
}

func (d *document) add(table []string, pair *unstable.Node) {
	var e entry
	e.path, e.line = d.key(table, pair)
	switch value := pair.Value(); value.Kind {
	case unstable.InlineTable:
		for pairs := value.Children(); pairs.Next(); {
			d.add(e.path, pairs.Node())
		}
		return
	case unstable.Array:
		for items := value.Children(); items.Next(); {
			d.addText(&e, items.Node())
		}
	case unstable.Bool:
		e.other, e.truth = true, new(string(value.Data) == "true")
	default:
		d.addText(&e, value)
	}
	d.entries = append(d.entries, e)
}

func (d *document) addText(e *entry, node *unstable.Node) {
	if node.Kind != unstable.String {
		e.other = true
		return
	}
	e.texts = append(e.texts, text{value: string(node.Data), line: d.lineOf(node), escaped: d.parser.Raw(node.Raw)[0] == '"'})
}
