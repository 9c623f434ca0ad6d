package agents

import (
	"slices"
	"strings"

	"ahub/protocol/shape"
)

// Dotless returns the rule of a name that cannot climb out of a directory.
func Dotless(pattern string, maxLength int) shape.Rule {
	return shape.Rule{Pattern: pattern, Max: maxLength, Valid: func(name string) bool { return !strings.Contains(name, "..") }, Means: "free of .."}
}

type routeValue string

func (routeValue) Rule() shape.Rule { return Dotless(`[A-Za-z0-9][A-Za-z0-9._/-]*`, 128) }

type openCodeProvider string

func (openCodeProvider) Rule() shape.Rule { return Dotless(`[a-z0-9][a-z0-9._-]*`, 64) }

type openCodeModel string

func (openCodeModel) Rule() shape.Rule { return Dotless(`[A-Za-z0-9][A-Za-z0-9._:/-]*`, 256) }

// A model's name may hold slashes, so it must not pass for a path on the host.
var hostDirectories = []string{"home", "users", "tmp", "data", "config", "root", "etc", "var", "private", "run", "mnt", "opt"}

// IsOpenCodeModel reports whether a model, which may begin with its provider and a slash, may be shown.
func IsOpenCodeModel(provider, model string) bool {
	name := model
	if prefix, rest, found := strings.Cut(model, "/"); found {
		if name = rest; prefix != provider {
			return false
		}
	}
	return shape.Allows(openCodeProvider(provider)) && shape.Allows(openCodeModel(strings.TrimPrefix(name, "~"))) && !shape.HasSecretMark(model) &&
		!slices.ContainsFunc(strings.Split(strings.ToLower(name), "/"), func(segment string) bool { return slices.Contains(hostDirectories, segment) })
}
