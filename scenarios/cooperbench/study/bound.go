package study

import (
	"fmt"
	"os"

	"ahub/scenarios/cooperbench/digest"
)

// Bound is the start of a file in an attempt's folder, as it was when the attempt ended.
type Bound struct {
	Name  string     `json:"name"`
	Bytes int        `json:"bytes"`
	Sum   digest.Sum `json:"sha256"`
}

// Bind binds a file's first bytes.
func Bind(name string, prefix []byte) Bound {
	return Bound{Name: name, Bytes: len(prefix), Sum: digest.Of(prefix)}
}

// ReadAttempt reads a file of an attempt. Agents write there, so it follows no link out of the folder.
func (s *Study) ReadAttempt(key Key, name string) ([]byte, error) {
	root, err := os.OpenRoot(s.AttemptPath(key))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.ReadFile(name)
}

// prefix returns the bound bytes. A client may have added rows after them.
func (s *Study) prefix(key Key, what string, bound Bound) (data []byte, grown bool, err error) {
	if bound.Name == "" {
		return nil, false, fmt.Errorf("%s was not recorded", what)
	}
	if data, err = s.ReadAttempt(key, bound.Name); err != nil {
		return nil, false, fmt.Errorf("%s cannot be read: %w", what, err)
	}
	if len(data) < bound.Bytes || digest.Of(data[:bound.Bytes]) != bound.Sum {
		return nil, false, changed(what)
	}
	return data[:bound.Bytes], len(data) > bound.Bytes, nil
}

// Whole returns a bound file, which must not have changed at all.
func (s *Study) Whole(key Key, what string, bound Bound) ([]byte, error) {
	data, grown, err := s.prefix(key, what, bound)
	if grown {
		return nil, changed(what)
	}
	return data, err
}

func changed(what string) error { return fmt.Errorf("%s has changed since it was recorded", what) }
