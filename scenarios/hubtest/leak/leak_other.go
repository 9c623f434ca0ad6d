//go:build !linux

package leak

// Guard does nothing here: only Linux keeps an orphan below the process that it descends from.
func Guard() {}
