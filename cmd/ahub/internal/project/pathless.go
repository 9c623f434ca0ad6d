package project

import "errors"

// Pathless returns the innermost cause of a file's error, which names no path of this host.
func Pathless(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
