// Package observe tests `ahub observe` through the built binary.
package observe

import (
	"testing"

	"ahub/scenarios/hubtest"
)

func TestMain(m *testing.M) { hubtest.Main(m) }
