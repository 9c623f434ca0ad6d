package sandbox

import (
	"fmt"
	"os/exec"
	"strings"
)

var macSystem = []string{
	"/usr", "/bin", "/sbin", "/opt", "/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot/Cryptexes", "/nix/store",
	"/Library/Apple", "/Library/Developer", "/Library/Frameworks", "/Library/Java", "/Applications/Xcode.app",
	"/private/var/select", "/private/var/db/timezone", "/private/var/db/xcode_select_link",
	"/private/etc/ssl", "/private/etc/hosts", "/private/etc/passwd", "/private/etc/localtime", "/private/etc/services",
}

const seatbeltBase = `(version 1)
(deny default)
(allow process-fork process-exec sysctl-read file-read-metadata)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/" "/dev/random" "/dev/urandom" "/dev/zero"))
(allow file-read* file-write-data (literal "/dev/null") (subpath "/dev/fd"))
`

// seatbeltNetwork leaves out every Unix socket but the resolver's, and so the hub's.
const seatbeltNetwork = `(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip))
(allow system-socket)
(allow mach-lookup (global-name "com.apple.trustd.agent" "com.apple.SystemConfiguration.DNSConfiguration"))
`

// seatbelt passes each path as a parameter, so that no file name is read as part of the profile.
// Of the rules that match, the last applies.
func seatbelt(l layout) ([]string, error) {
	program, err := exec.LookPath("/usr/bin/sandbox-exec")
	if err != nil {
		return nil, fmt.Errorf("this macOS has no sandbox: %w", err)
	}
	line := []string{program}
	var profile strings.Builder
	profile.WriteString(seatbeltBase)
	rule := func(effect, match string, paths []string) {
		for _, path := range paths {
			name := fmt.Sprint("P", len(line))
			line = append(line, "-D", name+"="+path)
			fmt.Fprintf(&profile, "(%s (%s (param %q)))\n", effect, match, name)
		}
	}
	rule("allow file-read*", "subpath", macSystem)
	rule("allow file-read*", "subpath", l.readable)
	rule("allow file-read* file-write*", "subpath", l.writable)
	rule("deny file-write*", "literal", l.pinned)
	rule("deny file-write*", "subpath", l.frozen)
	rule("deny file-read* file-write*", "subpath", l.hidden)
	if l.network {
		profile.WriteString(seatbeltNetwork)
	}
	return append(line, "-p", profile.String(), "--"), nil
}
