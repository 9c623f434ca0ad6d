package launch

import "syscall"

// macOS gives every orphan to launchd, so one is found only while it stays in the keeper's session.
func adoptOrphans() error { return nil }

func diesWithParent() *syscall.SysProcAttr { return nil }
