package earlyhook

import "os"

// The failpoint library's init exits on a malformed value of the first of these, and opens an
// unauthenticated port for the second. Either may be meant for the user's own program.
var hidden = [...]struct{ name, value string }{{name: "GO_FAILPOINTS"}, {name: "GO_FAILPOINTS_HTTP"}}

func hideFailpoints() {
	for i, variable := range hidden {
		if hidden[i].value = os.Getenv(variable.name); hidden[i].value != "" {
			_ = os.Unsetenv(variable.name)
		}
	}
}

// RestoreFailpoints puts the user's variables back, once every other package is initialised.
func RestoreFailpoints() {
	for _, variable := range hidden {
		if variable.value != "" {
			_ = os.Setenv(variable.name, variable.value)
		}
	}
}
