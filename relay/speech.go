package relay

import (
	"net/http"
	"strings"

	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/relay/auth"
	"github.com/reachylink/reachy-link/relay/config"
	"github.com/reachylink/reachy-link/relay/door/robot"
	"github.com/reachylink/reachy-link/relay/door/speech"
)

// withSpeech serves speech below the robots' own path, so that it needs no other port, proxy rule or credential.
func (c *core) withSpeech(robots *robot.Door) http.Handler {
	calls := speech.New(c.cfg.Relay.Speech, robots.Identify, c.log)
	robots.Speech = calls.Offer
	calls.Voice = func(identity auth.Identity, name string) string {
		if member := c.roster.Holding(identity.Conversation(config.RobotChannel, name)); member != nil {
			return member.Settings().Voice
		}
		return ""
	}
	prefix := strings.TrimSuffix(c.cfg.Channels.Robot.Serve.Path, "/") + protocol.SpeechPath
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, prefix+"/") {
			http.StripPrefix(prefix, calls).ServeHTTP(w, r)
		} else {
			robots.ServeHTTP(w, r)
		}
	})
}
