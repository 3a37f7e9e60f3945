package edge

import (
	"testing"
	"time"

	"github.com/reachylink/reachy-link/edge/update"
	"github.com/reachylink/reachy-link/hw/mini"
	"github.com/reachylink/reachy-link/hw/sim"
)

func TestAnUpdateMustWorkTheBodyAsWellAsTheOldVersionDid(t *testing.T) {
	var (
		nothing = func(*bench) {}
		wake    = func(b *bench) { b.edge.Motion.Rouse(); time.Sleep(10 * time.Second) }
		doze    = func(b *bench) { wake(b); b.edge.Motion.Sleep(b.Context()); time.Sleep(10 * time.Second) }
		jam     = func(b *bench) { b.sim.Inject(mini.Leg3, sim.Jam) }
		unplug  = func(b *bench) { b.sim.InjectBus(sim.Unplugged) }
	)
	for name, c := range map[string]struct {
		before, after func(*bench)
		idleMotion    bool
		wanted        update.Ability
		passes, wakes bool
	}{
		"awake, and wakes again":         {before: wake, after: nothing, wanted: update.Drives, passes: true, wakes: true},
		"awake, and cannot rise":         {before: wake, after: jam, wanted: update.Drives},
		"dozing with idle motion":        {before: doze, after: jam, idleMotion: true, wanted: update.Drives},
		"lying, and is left to lie":      {before: doze, after: nothing, wanted: update.Reads, passes: true},
		"lying, and cannot be read":      {before: nothing, after: unplug, wanted: update.Reads},
		"jammed already, and takes one":  {before: func(b *bench) { jam(b); wake(b); time.Sleep(time.Hour) }, after: nothing, idleMotion: true, wanted: update.Reads, passes: true},
		"dead already, and takes one":    {before: unplug, after: unplug, wanted: update.Nothing, passes: true},
		"stopped already, and takes one": {before: func(b *bench) { wake(b); b.must(b.edge.EmergencyStop("")) }, after: nothing, idleMotion: true, wanted: update.Reads, passes: true},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(b *bench) {
				c.before(b)
				time.Sleep(2 * time.Second)
				wanted := trialBody{b.edge.Motion, c.idleMotion}.Ability()
				b.shutDown()
				b.sim.InjectBus(sim.Sound) // or it cannot be opened
				b.start()
				c.after(b)
				time.Sleep(2 * time.Second)
				next := trialBody{b.edge.Motion, c.idleMotion}
				_ = next.Prove(wanted)
				time.Sleep(20 * time.Second)
				if err := next.Prove(wanted); wanted != c.wanted || (err == nil) != c.passes || c.passes && b.sim.Torque() != c.wakes {
					t.Errorf("ability %d was asked for, want %d; the trial gave %v, with torque %v", wanted, c.wanted, err, b.sim.Torque())
				}
			})
		})
	}
}
