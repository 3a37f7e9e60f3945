// Package audit records who watched and who commanded.
package audit

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/charmbracelet/log"
	"golang.org/x/time/rate"

	"github.com/reachylink/reachy-link/relay/auth"
	"github.com/reachylink/reachy-link/relay/store"
)

// maxDetailChars is how much of an action's detail is kept.
const maxDetailChars = 300

// An operator cannot be refused for being busy, since the next order may be a stop. So
// that they still cannot push out the past, each kind of action has a share of the log's
// main part: Share entries at once, and then one each shareEvery. The rest is bulk.
const (
	Share      = 200
	shareEvery = time.Minute
)

// Log is the audit log.
type Log struct {
	Store *store.Store
	Log   *log.Logger

	shares sync.Map // a *rate.Limiter for each habit
}

type habit struct{ operator, action string }

// Record stores an action. If the store fails the entry goes to the program's
// log instead: a full disk must not keep an operator from a robot.
func (l *Log) Record(who auth.Caller, action, robot, detail string) {
	part := store.AuditMain
	share, _ := l.shares.LoadOrStore(habit{who.Name, action}, rate.NewLimiter(rate.Every(shareEvery), Share))
	if !share.(*rate.Limiter).Allow() {
		part = store.AuditBulk
	}
	err := l.Store.AppendAudit(context.Background(), part, store.AuditEntry{
		At: time.Now(), Operator: who.Name, From: who.From,
		Action: action, Robot: robot, Detail: fmt.Sprintf("%.*s", maxDetailChars, detail),
	})
	if err != nil {
		l.Log.Error("Could not write the audit log", "operator", who.Name, "action", action, "robot", robot, "err", err)
	}
}
