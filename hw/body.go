// Package hw says what a robot's body, camera and speaker are, in typed units. The packages below
// it are the drivers.
package hw

import (
	"context"
	"errors"
	"time"
)

// A Body takes poses and reports what its joints really did. It does no smoothing: the joints rush
// to each pose, so the caller streams a smooth path, one Read and one Write every Info.Period.
//
// Info and Solve may be called from anywhere. The other methods belong to one goroutine at a time.
// Every call has its own deadline, and a body mends its own connection: after an error, call again.
type Body interface {
	// Info describes the body. It never changes.
	Info() Info

	// Solve returns the joint angles that make a pose, and whether the joints can make it. It
	// judges the mechanism alone; Info.Limits is for the caller to keep.
	Solve(Pose) (Joints, bool)

	// Read returns the measured state. A failed or stale reading is an error, never a position.
	Read() (State, error)

	// Write makes the pose the joints' goal. It fails with ErrUnreachable, ErrTorqueOff or ErrHeld,
	// and then moves nothing. Success means sent: only Read tells whether anything moved.
	Write(Pose) error

	// TorqueOn powers the joints without a jump, restarting any that have shut down on a fault,
	// and returns the pose that they hold. That pose passes Solve, and is where to move on from. A
	// head that has sunk beyond its joints' limits is first lifted slowly, which takes a second or
	// two. If it fails, or ctx ends, the body is left limp, unless the error is ErrHeld.
	TorqueOn(ctx context.Context) (Pose, error)

	// TorqueOff makes every joint limp at once, wherever it is, and even when another program
	// holds the robot. A nil error means that the body confirmed it. Otherwise Read fails until it
	// has, or until another program has taken the robot.
	TorqueOff() error

	// Close turns off the torque that TorqueOn turned on, and lets go of the hardware.
	Close() error
}

// Errors that a Body's methods wrap.
var (
	ErrUnreachable = errors.New("the pose is out of reach")
	ErrTorqueOff   = errors.New("the motors are off")
	ErrHeld        = errors.New("another program is driving the robot")
)

// Info describes a body.
type Info struct {
	Model   string        // "Reachy Mini" or "Reachy 2"
	Backend string        // "serial", "daemon", "reachy2" or "sim"
	Period  time.Duration // of the control loop
	Limits  Limits
	Neutral Pose // awake and at ease
	Sleep   Pose // where the torque can go off with the least drop
	Joints  []Joint
}

// Limits bounds the poses that a body should be given. Not all within them pass Body.Solve.
type Limits struct {
	// Min and Max bound each axis, and hold Info.Neutral and Info.Sleep. An axis whose bounds are
	// equal is one that the body lacks.
	Min, Max Pose
	// Twist bounds the difference between Yaw and BodyYaw.
	Twist Angle
	// Speed bounds the change of each axis in a second.
	Speed Pose
}

// TurnsBody reports whether the body has a yaw of its own.
func (l Limits) TurnsBody() bool { return l.Min.BodyYaw < l.Max.BodyYaw }

// MaxJoints is the most joints that any body has.
const MaxJoints = 9

// Joints holds an angle for each of Info.Joints, in that order; the rest are zero.
type Joints [MaxJoints]Angle

// A Joint describes one motor, and how closely a healthy one follows its goal.
type Joint struct {
	Name  string // as an owner would say it: "leg 3", "left antenna"
	Droop Angle  // how far from its goal it may settle, under load
	Play  Angle  // a change of goal smaller than this may not show in its position
	Lag   Angle  // how far it may trail a moving goal
	Speed Angle  // how fast its goal may change, per second
}

// State is what a body measured.
type State struct {
	Pose   Pose // worked out from Joints
	Joints Joints
	Health [MaxJoints]Health
	// Torque says whether TorqueOn is still in force, so that the body takes poses. It can end
	// unasked: a supply is cut, the connection is lost for a while, a daemon puts the robot to sleep
	// or another program takes it. One joint's shutdown shows in its Health instead.
	Torque bool
	// HeldBy names the program that is driving the robot, and is empty when we may.
	HeldBy string
}

// OtherMove is the HeldBy of a robot that is playing one move, and that no app holds.
const OtherMove = "a move that another program ordered"
