package steward

import (
	"context"
	"fmt"
	"time"

	"github.com/reachylink/reachy-link/relay/alert"
	"github.com/reachylink/reachy-link/relay/auth"
	"github.com/reachylink/reachy-link/relay/roster"
	"github.com/reachylink/reachy-link/relay/venue"
)

// Watched returns the robots, of every relay, that have a webhook.
func (s *Steward) Watched(ctx context.Context) (robots []alert.Robot) {
	for _, member := range s.Roster.Members(auth.Account{}) {
		// A stranger must not be able to fill an operator's chat.
		if settings := member.Settings(); settings.Webhook != "" && member.Trusted() {
			robots = append(robots, s.examine(ctx, member, settings))
		}
	}
	return robots
}

func (s *Steward) examine(ctx context.Context, member *roster.Member, settings *venue.Resolved) alert.Robot {
	now, state := time.Now(), member.Summary()
	robot := alert.Robot{ID: state.ID, Name: state.Name, Webhook: settings.Webhook, Troubles: map[alert.Kind]string{}}
	note := func(kind alert.Kind, present bool, detail string) {
		if present {
			robot.Troubles[kind] = detail
		} else {
			robot.Clear = append(robot.Clear, kind)
		}
	}
	// Many a client that is neither takes a new name each time, and so never comes back.
	expected := (state.Enrolled || len(state.Groups) > 0) && !state.LastSeen.IsZero()
	if state.Online || expected && settings.Open(now) {
		note(alert.Offline, !state.Online, "")
	}
	if state.Health != "unknown" {
		note(alert.Overheating, state.Overheated, state.Problem)
		if !state.Overheated { // which halts it too
			note(alert.Stopped, state.State == "stopped" || state.Health == "fault", state.Problem)
		}
		if !state.Quiet { // when it does not try to hear
			note(alert.Deaf, state.Deaf != "", state.Deaf)
		}
	}
	if settings.DailyTurns == 0 {
		note(alert.Budget, false, "")
	} else if usage, err := s.Usage(ctx, member); err == nil {
		note(alert.Budget, usage[settings.Day(now)].Turns >= settings.DailyTurns, fmt.Sprintf("dailyTurns is %d", settings.DailyTurns))
	}
	return robot
}
