package rig

// AddRobot runs "robots add" with a name and flags, and returns the join code.
func (r *Relay) AddRobot(args ...string) string {
	r.t.Helper()
	return r.Subcommand(append([]string{"robots", "add"}, args...)...).Succeed()
}

// Join runs "join" with a code and flags, for an edge that was given no Relay.
func (e *Edge) Join(args ...string) {
	e.t.Helper()
	e.Subcommand(append([]string{"join"}, args...)...).Succeed()
}
