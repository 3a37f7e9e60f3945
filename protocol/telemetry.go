package protocol

// FeatureTelemetry lets a robot report its condition. It sends [Vitals] when they
// change, and everything else only when asked.
const FeatureTelemetry Feature = "telemetry"

// Watch says whether an operator is looking. A new connection starts unwatched.
type Watch struct {
	On bool `json:"on"`
}

// Pose is the measured pose, sent many times a second while watched. The head is
// placed in the world's frame, in millimetres and degrees.
type Pose struct {
	// At is the robot's own clock, in milliseconds from any start. See [Steer].
	At           int64   `json:"at"`
	X            float64 `json:"x"`
	Y            float64 `json:"y"`
	Z            float64 `json:"z"`
	Roll         float64 `json:"roll"`
	Pitch        float64 `json:"pitch"`
	Yaw          float64 `json:"yaw"`
	BodyYaw      float64 `json:"bodyYaw"`
	LeftAntenna  float64 `json:"leftAntenna"`
	RightAntenna float64 `json:"rightAntenna"`
	// Facing is the direction from which a command's yaw counts.
	Facing float64 `json:"facing"`
}

// Vitals is a robot's condition. It is sent each second while watched.
type Vitals struct {
	// Mode is the state of the motors in a word, such as "awake" or ModeStopped.
	Mode    string `json:"mode"`
	Backend string `json:"backend,omitempty"`
	// Faults are what is wrong, the worst first. With Halted, that keeps the robot from moving.
	Faults []Fault `json:"faults,omitempty"`
	Halted bool    `json:"halted,omitempty"`
	Volume *int    `json:"volume,omitempty"`
	Servos []Servo `json:"servos,omitempty"`
	Host   Host    `json:"host,omitzero"`
	Condition
}

// Condition is what a robot's faults and rules come to, for programs.
type Condition struct {
	// Deaf says why nobody can talk to a robot that should be listening.
	Deaf string `json:"deaf,omitempty"`
	// Overheated says that a motor is too hot to run.
	Overheated bool `json:"overheated,omitempty"`
	// Quiet says that the robot is keeping its quiet hours.
	Quiet bool `json:"quiet,omitempty"`
}

// Host is how the robot's computer is doing, which often explains why it went silent.
type Host struct {
	// Load is the load average of the last minute.
	Load *float64 `json:"load,omitempty"`
	// Signal is the Wi-Fi's level in dBm.
	Signal *float64 `json:"signalDbm,omitempty"`
}

// The modes that have a meaning to the relay.
const (
	ModeAsleep  = "asleep"
	ModeStopped = "stopped"
)

// A Fault is a problem and, if it is known, what to do about it.
type Fault struct {
	Problem string `json:"problem"`
	Remedy  string `json:"remedy,omitempty"`
}

// A Servo has those readings that its body can make.
type Servo struct {
	Name    string   `json:"name"`
	Celsius *float64 `json:"celsius,omitempty"`
	Volts   *float64 `json:"volts,omitempty"`
}

// TurnTiming says how long the robot's side of a run took.
type TurnTiming struct {
	RunID  string  `json:"runId"`
	Stages []Stage `json:"stages"`
}

// A Stage is one step of a turn. They follow one another.
type Stage struct {
	// Name is "hearing", "transcription", "agent" or "synthesis".
	Name   string `json:"name"`
	Millis int64  `json:"ms"`
}

// Inspect asks for a [Report], which comes as a RobotResult.
type Inspect struct {
	CommandID string `json:"commandId"`
	Topic     Topic  `json:"topic"`
}

// A Topic is what an Inspect asks about.
type Topic string

// The topics.
const (
	TopicLogs   Topic = "logs"
	TopicDoctor Topic = "doctor"
)

// A Report answers an Inspect.
type Report struct {
	Outcome
	Logs   []string `json:"logs,omitempty"`
	Checks []Check  `json:"checks,omitempty"`
}

// A Check is one finding of the robot's doctor.
type Check struct {
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail,omitempty"`
	Remedy string `json:"remedy,omitempty"`
}

// Type implements [Frame].
func (Watch) Type() string { return "watch" }

// Type implements [Frame].
func (Pose) Type() string { return "pose" }

// Type implements [Frame].
func (Vitals) Type() string { return "vitals" }

// Type implements [Frame].
func (TurnTiming) Type() string { return "turn_timing" }

// Type implements [Frame].
func (Inspect) Type() string { return "inspect" }

// Feature implements [Extension].
func (Watch) Feature() Feature { return FeatureTelemetry }

// Feature implements [Extension].
func (Pose) Feature() Feature { return FeatureTelemetry }

// Feature implements [Extension].
func (Vitals) Feature() Feature { return FeatureTelemetry }

// Feature implements [Extension].
func (TurnTiming) Feature() Feature { return FeatureTelemetry }

// Feature implements [Extension].
func (Inspect) Feature() Feature { return FeatureTelemetry }
