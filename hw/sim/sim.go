// Package sim is a simulated Reachy Mini: nine servos at the level of the bytes on their bus, a
// camera that follows the head, a speaker's volume and a voice to turn to.
//
// It starts as a real one boots, limp and slumped. It runs no goroutine and moves only as the
// clock is read, so it works alike in real time and under testing/synctest.
package sim

import (
	"sync"
	"time"

	"github.com/reachylink/reachy-link/hw"
	"github.com/reachylink/reachy-link/hw/dynamixel"
	"github.com/reachylink/reachy-link/hw/mini"
)

// Sim is the simulated robot. It is safe for concurrent use. Joints are those of package mini.
type Sim struct {
	mu     sync.Mutex
	now    time.Time // up to which the servos have moved
	servos [hw.MaxJoints]servo
	pose   hw.Pose // the last that the joints fitted
	counts Counts
	onGoal func(hw.Joints)

	busFault BusFault
	plug     int // counts unpluggings, which kill the ports that were open

	cameraReady time.Time
	portraits   []Portrait
	level       hw.Percent
	voice       hw.Reading[hw.Angle]
}

// Counts tallies what the servos have been sent.
type Counts struct {
	Goals        int // packets of goal positions
	RefusedGoals int // goals beyond a servo's limits
	EEPROMWrites int
	Reboots      int
}

// limpRest is where a head without torque comes to lie. Four legs are beyond their limits there.
var limpRest = hw.Joints{0, -0.9848, 1.2625, -0.2439, 0.2056, -1.2364, 1.0032, -3.05, 3.05}

// New returns a robot that has just been switched on.
func New() *Sim {
	s := &Sim{now: time.Now(), level: 60}
	for i := range s.servos {
		s.servos[i].install(i)
	}
	return s
}

// Robot returns the robot under the serial driver, joined to it in memory.
func (s *Sim) Robot() hw.Robot {
	body, err := mini.Open("sim", s.Dial)
	if err != nil {
		panic("sim: Robot called while unplugged")
	}
	return hw.Robot{Body: body, Camera: s, Volume: s, Ears: s}
}

// lock takes the lock and brings the servos up to the present.
func (s *Sim) lock() {
	s.mu.Lock()
	now := time.Now()
	if !now.After(s.now) {
		return
	}
	// One powered leg is enough for the others' friction to hold the head up.
	sinking := true
	for i := mini.Leg1; i <= mini.Leg6; i++ {
		sinking = sinking && !s.servos[i].powered()
	}
	for i := range s.servos {
		s.servos[i].move(now.Sub(s.now).Seconds(), sinking)
	}
	s.now = now
}

// Joints returns where the joints truly are.
func (s *Sim) Joints() hw.Joints {
	s.lock()
	defer s.mu.Unlock()
	return s.joints()
}

func (s *Sim) joints() (joints hw.Joints) {
	for i := range joints {
		joints[i] = s.servos[i].angle
	}
	return joints
}

// Pose returns the true pose.
func (s *Sim) Pose() hw.Pose {
	s.lock()
	defer s.mu.Unlock()
	if pose, err := mini.PoseOf(s.joints()); err == nil {
		s.pose = pose
	}
	return s.pose
}

// Torque reports whether any servo is powered.
func (s *Sim) Torque() (on bool) {
	s.lock()
	defer s.mu.Unlock()
	for i := range s.servos {
		on = on || s.servos[i].powered()
	}
	return on
}

// Register returns a value from a servo's control table.
func (s *Sim) Register(joint int, r dynamixel.Register) int32 {
	s.lock()
	defer s.mu.Unlock()
	s.servos[joint].sense()
	return s.servos[joint].table.Get(r)
}

// Counts returns the tallies so far.
func (s *Sim) Counts() Counts {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.counts
}

// OnGoal has hook called with the nine goals, as sent, whenever a packet of goal positions
// arrives. It runs on the sender's goroutine, or Serve's, and may call the Sim.
func (s *Sim) OnGoal(hook func(goals hw.Joints)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.onGoal = hook
}
