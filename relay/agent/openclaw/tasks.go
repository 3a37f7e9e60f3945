package openclaw

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reachylink/reachy-link/internal/nudge"
	"github.com/reachylink/reachy-link/relay/agent"
	"github.com/reachylink/reachy-link/relay/agent/openclaw/rpc"
	"github.com/reachylink/reachy-link/relay/store"
)

const (
	// taskPoll makes up for a lost event, and spaces out retries.
	taskPoll = 30 * time.Second
	// retellWait is how long the conversation's model gets to retell a task's end.
	retellWait   = time.Minute
	storeTimeout = 10 * time.Second
)

// retellingPrefix starts the id of the run in which the conversation's model
// retells a task's end. The id of the task's own run ends it.
const retellingPrefix = "announce:v1:"

// tasks follows the sub-agents of our conversations. Each is in the store from
// its start until its end is in the outbox. Events only say when to look: what
// is announced is read from the gateway, the same way after any restart.
type tasks struct {
	*Runtime
	ctx       context.Context
	cancel    context.CancelFunc
	followers sync.WaitGroup

	mu    sync.Mutex
	looks map[string]*lookout // by the id of the task's run
}

// A lookout is how events reach a task's follower.
type lookout struct {
	woken chan struct{}
	// retold is set once a retelling has ended. If it left no words the gateway
	// would try again for minutes, which is not waited for.
	retold atomic.Bool
}

func (o *lookout) wake() { nudge.Send(o.woken) }

func newTasks(r *Runtime) *tasks {
	return &tasks{Runtime: r, looks: map[string]*lookout{}}
}

// resume follows the stored tasks, and from now on new ones, until stop.
func (ts *tasks) resume(ctx context.Context) error {
	ts.ctx, ts.cancel = context.WithCancel(ctx)
	return ts.followStored(ctx)
}

func (ts *tasks) followStored(ctx context.Context) error {
	stored, err := ts.Store.GatewayTasks(ctx)
	if err != nil {
		return fmt.Errorf("read the background tasks: %w", err)
	}
	for _, task := range stored {
		if look := ts.add(task.RunID); look != nil {
			ts.followers.Go(func() { ts.follow(task, look) })
		}
	}
	ts.recheck()
	return nil
}

func (ts *tasks) stop() {
	ts.cancel()
	ts.followers.Wait()
}

// add returns nil if the task is already followed.
func (ts *tasks) add(runID string) (look *lookout) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if ts.looks[runID] == nil {
		look = &lookout{woken: make(chan struct{}, 1)}
		ts.looks[runID] = look
	}
	return look
}

// wake has the followers look again at the tasks that it accepts.
func (ts *tasks) wake(accept func(runID string, _ *lookout) bool) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	for runID, look := range ts.looks {
		if accept(runID, look) {
			look.wake()
		}
	}
}

func (ts *tasks) recheck() { ts.wake(func(string, *lookout) bool { return true }) }

func (ts *tasks) onRunEnded(id string) {
	if strings.HasPrefix(id, retellingPrefix) {
		ts.wake(func(runID string, look *lookout) bool {
			return strings.HasSuffix(id, runID) && !look.retold.Swap(true)
		})
	}
}

// onUpdate takes news of an entry of the ledger. live is its conversation's run, or nil.
func (ts *tasks) onUpdate(update gatewayTask, live *run) {
	if update.ended() {
		ts.wake(func(runID string, _ *lookout) bool { return runID == update.RunID })
	} else {
		ts.take(update, live)
	}
}

// take stores and follows an entry that is a task of ours, unless that is done.
func (ts *tasks) take(update gatewayTask, live *run) {
	conversation, ours := conversationOf(update.SessionKey)
	if !ours || update.Runtime != "subagent" { // every turn is listed too
		return
	}
	look := ts.add(update.RunID)
	if look == nil {
		return
	}
	task := store.GatewayTask{ID: update.ID, RunID: update.RunID, Label: update.Title, Conversation: conversation, Owner: ts.Node.ID()}
	stored := make(chan struct{})
	ts.followers.Go(func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ts.ctx), storeTimeout)
		err := ts.Store.ChangeGatewayTask(ctx, task.ID, func(old *store.GatewayTask) (*store.GatewayTask, error) {
			if old != nil && live == nil { // every relay hears of it, and it belongs to the turn's
				return old, nil
			}
			return &task, nil
		})
		if err != nil {
			ts.Log.Error("A background task will not survive a restart", "err", err)
		}
		cancel()
		close(stored)
		ts.follow(task, look)
	})
	if live != nil {
		live.onTask(task.RunID, task.Label, stored)
	}
}

func (ts *tasks) follow(task store.GatewayTask, look *lookout) {
	defer ts.forget(task.RunID)
	var endSeen time.Time
	var late, stopped bool
	for limit := time.After(ts.TaskTime); ; {
		select {
		case <-limit:
			late = true
		case <-look.woken:
		case <-time.After(taskPoll):
		case <-ts.ctx.Done():
			return
		}
		l, _, _ := ts.state.get()
		ours, announced := ts.owns(task.ID)
		if announced {
			return
		}
		if l == nil || !ours {
			continue
		}
		now, err := l.task(ts.ctx, task.ID)
		if err == nil && late && !now.ended() {
			stopped = true // the event of its end wakes us
			err = l.Call(ts.ctx, "tasks.cancel", rpc.Params{"taskId": task.ID, "reason": "It ran out of time."}, nil)
		}
		if stopped && now.Status == "cancelled" {
			now.Status, now.DeliveryStatus = "timed_out", "" // no retelling is waited for
		}
		if err == nil && now.ended() {
			if endSeen.IsZero() {
				endSeen = time.Now()
			}
			var settled bool
			if settled, err = ts.settle(l, task, now, look.retold.Load() || time.Since(endSeen) >= retellWait); settled {
				return
			}
		}
		if err != nil && ts.ctx.Err() == nil {
			ts.Log.Warn("A background task could not be followed; trying again", "conversation", task.Conversation, "err", err)
		}
	}
}

// settle announces a task that has ended, unless its retelling is still to come.
func (ts *tasks) settle(l *link, task store.GatewayTask, end gatewayTask, overdue bool) (settled bool, err error) {
	notice := agent.Notice{ID: "task-" + task.RunID, TaskID: task.RunID, Outcome: end.outcome()}
	notice.Text, err = l.answerOf(ts.ctx, end.SessionKey, retellingPrefix+end.ChildSessionKey+":"+task.RunID)
	switch {
	case err != nil:
	case notice.Text != "":
		err = ts.Host.Announce(ts.ctx, task.Conversation, notice)
	case end.DeliveryStatus == "pending" && !overdue:
		return false, nil
	default: // the model kept silent, failed, or was told in the middle of a turn
		if notice.Text, err = l.ownWords(ts.ctx, task.Label, end); err == nil {
			err = asides{ts.Store, ts.Host}.Announce(ts.ctx, task.Conversation, notice)
		}
	}
	if err == nil {
		// Should this fail, the task is adopted again and the outbox refuses the repeat.
		_ = ts.Store.AdvanceGatewayMark(ts.ctx, end.CreatedAt)
		err = ts.Store.RemoveGatewayTask(ts.ctx, task.ID)
	}
	if err != nil {
		return false, err
	}
	if notice.Outcome != agent.OutcomeOK {
		ts.Log.Warn("A background task did not finish", "conversation", task.Conversation, "status", end.Status, "err", end.Error)
	}
	return true, nil
}

func (ts *tasks) forget(runID string) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	delete(ts.looks, runID)
}
