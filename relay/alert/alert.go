// Package alert tells a webhook when a robot needs a person, and when it no longer does.
//
// Only the relay that leads looks, and what it has told is stored, so neither a restart nor
// a second relay repeats a message. A robot that is well costs nothing between two looks.
package alert

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/charmbracelet/log"

	"github.com/reachylink/reachy-link/internal/settings"
	"github.com/reachylink/reachy-link/relay/store"
)

// A Kind is a sort of trouble.
type Kind = string

// The kinds.
const (
	Offline     Kind = "offline"
	Deaf        Kind = "deaf"
	Overheating Kind = "overheating"
	Stopped     Kind = "stopped"
	Budget      Kind = "budget"
)

const (
	lookEvery = 20 * time.Second
	// calm is how long a trouble must stay away to be over. Each repeat doubles it, up to maxDoublings times.
	calm         = 5 * time.Minute
	maxDoublings = 5
	// memory is how long after its end a trouble that comes back is a repeat.
	memory = 24 * time.Hour
)

// patience is how long a trouble may last untold, counting all its spells. It covers a restart at either end.
var patience = map[Kind]time.Duration{Offline: 2 * time.Minute, Deaf: time.Minute}

// A Robot is one whose troubles go to a webhook, as it is now.
type Robot struct {
	ID, Name string
	Webhook  settings.Secret
	// Troubles has the detail of each that it has, and Clear those that it is known not to. Any other stays as it was.
	Troubles map[Kind]string
	Clear    []Kind
}

// A Watcher raises and ends alerts.
type Watcher struct {
	Robots func(context.Context) []Robot
	Store  *store.Store
	Sender Sender
	Log    *log.Logger
}

type subject struct {
	robot string
	kind  Kind
}

// An episode is one trouble of one robot, from its first sign until it is long over.
type episode struct {
	told  *store.Incident // nil until the first alert
	since time.Time       // zero unless a trouble is brewing or has been told
	looks int             // at which it was there
	clear time.Time       // since when it has not been, or zero
}

func (e *episode) open() bool { return e.told != nil && e.told.Ended.IsZero() }

// A watch is one term of the relay that leads.
type watch struct {
	*Watcher
	episodes map[subject]*episode
	failure  string
	unstored bool
}

// Run watches until ctx ends.
func (w *Watcher) Run(ctx context.Context) error {
	term := watch{Watcher: w}
	for tick := time.Tick(lookEvery); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-tick:
		}
		if term.episodes != nil || term.recall(ctx) {
			term.look(ctx)
		}
	}
}

func (w *watch) recall(ctx context.Context) bool {
	stored, err := w.Store.Alerts(ctx)
	if err != nil {
		w.Log.Debug("Alerts wait for the store", "err", err)
		return false
	}
	w.episodes, w.failure = map[subject]*episode{}, stored.Failure
	for _, incident := range stored.Incidents {
		w.episodes[subject{incident.ID, incident.Kind}] = &episode{told: &incident}
	}
	return true
}

func (w *watch) look(ctx context.Context) {
	now, watched := time.Now(), map[string]bool{}
	news := map[settings.Secret][]store.Incident{}
	for _, robot := range w.Robots(ctx) {
		watched[robot.ID] = true
		for kind, detail := range robot.Troubles {
			if incident := w.present(robot, kind, detail, now); incident != nil {
				news[robot.Webhook] = append(news[robot.Webhook], *incident)
			}
		}
		for _, kind := range robot.Clear {
			if incident := w.absent(subject{robot.ID, kind}, now); incident != nil {
				news[robot.Webhook] = append(news[robot.Webhook], *incident)
			}
		}
	}
	for s, e := range w.episodes {
		over := !e.open() && (e.since.IsZero() || now.Sub(e.since) > memory) && (e.told == nil || now.Sub(e.told.Ended) > memory)
		if over || !watched[s.robot] {
			delete(w.episodes, s)
			w.unstored = w.unstored || e.told != nil
		}
	}
	w.tell(ctx, news)
	w.save(ctx)
}

// present returns the alert that is due, if one is.
func (w *watch) present(robot Robot, kind Kind, detail string, now time.Time) *store.Incident {
	e := w.episodes[subject{robot.ID, kind}]
	if e == nil {
		e = new(episode)
		w.episodes[subject{robot.ID, kind}] = e
	}
	e.since, e.clear = cmp.Or(e.since, now), time.Time{}
	if e.looks++; e.open() || time.Duration(e.looks-1)*lookEvery < patience[kind] {
		return nil
	}
	incident := &store.Incident{Robot: robot.Name, ID: robot.ID, Kind: kind, Detail: detail, Since: e.since}
	if e.told != nil && now.Sub(e.told.Ended) < memory && kind != Budget {
		incident.Repeats = e.told.Repeats + 1
	}
	return incident
}

// absent returns the recovery that is due, if one is.
func (w *watch) absent(s subject, now time.Time) *store.Incident {
	e := w.episodes[s]
	if e == nil {
		return nil
	}
	e.clear = cmp.Or(e.clear, now)
	switch {
	case !e.open() && now.Sub(e.clear) >= calm:
		e.since, e.looks = time.Time{}, 0
	case e.open() && now.Sub(e.clear) >= calm<<min(e.told.Repeats, maxDoublings):
		recovered := *e.told
		recovered.Ended = e.clear
		return &recovered
	}
	return nil
}

// tell sends each webhook one message. What it does not take is due again at the next look.
func (w *watch) tell(ctx context.Context, news map[settings.Secret][]store.Incident) {
	failure := ""
	for webhook, incidents := range news {
		slices.SortFunc(incidents, byRobot)
		if err := w.Sender.Send(ctx, webhook, incidents); err != nil {
			failure = max(failure, fmt.Sprintf("the webhook of %s: %v", incidents[0].Robot, err))
			continue
		}
		for _, incident := range incidents {
			w.Log.Info("Sent an alert", "robot", incident.Robot, "kind", incident.Kind, "recovered", !incident.Ended.IsZero())
			w.episodes[subject{incident.ID, incident.Kind}] = &episode{told: &incident}
		}
		w.unstored = true
	}
	if failure != "" && w.failure == "" {
		w.Log.Warn("Could not send an alert; it will be tried again", "why", failure)
	}
	if (failure == "") != (w.failure == "") {
		w.failure, w.unstored = failure, true
	}
}

func (w *watch) save(ctx context.Context) {
	if !w.unstored {
		return
	}
	all := store.Alerts{Incidents: []store.Incident{}, Failure: w.failure}
	for e := range maps.Values(w.episodes) {
		if e.told != nil {
			all.Incidents = append(all.Incidents, *e.told)
		}
	}
	slices.SortFunc(all.Incidents, byRobot)
	w.unstored = w.Store.PutAlerts(context.WithoutCancel(ctx), all) != nil
}

func byRobot(a, b store.Incident) int {
	return cmp.Or(cmp.Compare(a.Robot, b.Robot), cmp.Compare(a.Kind, b.Kind))
}
