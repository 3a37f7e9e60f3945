package config_test

import (
	"testing"

	"github.com/reachylink/reachy-link/edge/config"
)

func TestTheSimulatorIsKnownInAnyCase(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("REACHY_BACKEND", " Sim")
	if c, err := config.Load("", nil); err != nil || c.Backend != "sim" {
		t.Errorf("got %q, %v", c.Backend, err)
	}
}
