package robot

import (
	"maps"
	"reflect"
	"slices"

	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/relay/agent"
)

// Resettle gives each connected robot its settings as they are now.
func (d *Door) Resettle() {
	d.mu.Lock()
	seats := slices.Collect(maps.Values(d.seats))
	d.mu.Unlock()
	for _, s := range seats {
		s.profile()
	}
}

// profile returns who answers the robot now, so that no turn runs on settings that have been changed.
func (s *seat) profile() *agent.Profile {
	if s.kit.Load().settings != s.door.Settings(s.robot) {
		s.door.mu.Lock()
		defer s.door.mu.Unlock()
		s.settle(false)
	}
	return &s.kit.Load().profile
}

// settle takes up the robot's settings, and tells it its rules if they
// have changed or it has just been welcomed. The caller holds the door's lock.
func (s *seat) settle(welcomed bool) {
	old := s.kit.Load()
	now := s.door.kits.of(outfit{old.body, s.door.Settings(s.robot)})
	s.robot.SetAllow(now.settings.Commands)
	if s.robot.Has(protocol.FeatureRules) && (welcomed || !reflect.DeepEqual(old.settings.Rules, now.settings.Rules)) {
		s.robot.Send(now.settings.Rules)
	}
	s.kit.Store(now)
}
