package api

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/reachylink/reachy-link/relay/auth"
	"github.com/reachylink/reachy-link/relay/steward"
	"github.com/reachylink/reachy-link/relay/store"
)

// RobotUsage is one robot's counts.
type RobotUsage struct {
	Robot      string      `json:"robot"`
	ID         string      `json:"id"`
	Today      string      `json:"today" jsonschema:"The date in the robot's time zone."`
	DailyTurns int         `json:"dailyTurns,omitempty"`
	Days       store.Usage `json:"days" jsonschema:"By date. A day with nothing to count is left out."`
}

func (a *API) addUsage(v Venue) {
	Handle(a, Route{
		Pattern: "GET /api/usage", Role: auth.RoleViewer, Summary: "Count each robot's turns, refusals and visitors by the day",
		Query: map[string]string{"limit": "How many days, up to 62. The default is 7."},
	}, v.usage)
	Handle(a, Route{Pattern: "GET /api/alerts", Role: auth.RoleViewer, Summary: "List the alerts that are open, or ended within a day"}, alerts)
}

func (v Venue) usage(c *Call, _ None) ([]RobotUsage, error) {
	days, err := c.limit(7, steward.UsageDays)
	if err != nil {
		return nil, err
	}
	all := []RobotUsage{}
	for _, robot := range c.api.Roster.Members(c.Who.Account) {
		usage, err := v.Steward.Usage(c.Context(), robot)
		if err != nil {
			return nil, err
		}
		settings := robot.Settings()
		today := settings.Day(time.Now())
		date, _ := time.Parse(time.DateOnly, today) // which Day wrote
		first := date.AddDate(0, 0, 1-days).Format(time.DateOnly)
		maps.DeleteFunc(usage, func(day string, _ store.Counts) bool { return day < first })
		all = append(all, RobotUsage{robot.Name(), robot.ID(), today, settings.DailyTurns, usage})
	}
	slices.SortFunc(all, func(a, b RobotUsage) int { return cmp.Or(cmp.Compare(a.Robot, b.Robot), cmp.Compare(a.ID, b.ID)) })
	return all, nil
}

func alerts(c *Call, _ None) (store.Alerts, error) {
	told, err := c.api.Store.Alerts(c.Context())
	if len(c.Who.Robots) > 0 {
		reached := map[string]bool{}
		for _, robot := range c.api.Roster.Members(c.Who.Account) {
			reached[robot.ID()] = true
		}
		told.Failure = "" // it names a robot
		told.Incidents = slices.DeleteFunc(told.Incidents, func(i store.Incident) bool { return !reached[i.ID] })
	}
	return told, err
}
