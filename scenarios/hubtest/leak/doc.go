// Package leak fails a test binary that leaves a process behind. A process counts by descent, which
// the kernel keeps through setsid and the death of its parent, and never by its name.
package leak
