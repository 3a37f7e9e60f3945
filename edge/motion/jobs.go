package motion

import (
	"cmp"
	"context"
	"slices"

	"github.com/reachylink/reachy-link/edge/axis"
	"github.com/reachylink/reachy-link/edge/gesture"
)

// A Job is a command that an Engine was given. It ends exactly once.
type Job struct {
	task    task
	move    Move
	gesture *gesture.Gesture

	started bool
	arrival arrival
	result  Result
	err     error
	done    chan struct{}
	unwatch func() bool
}

// Wait returns what the command did, once it has ended.
func (j *Job) Wait() (Result, error) {
	<-j.done
	return j.result, j.err
}

type task int

const (
	moveTask task = iota
	playTask
	steadyTask // to be awake and still
	sleepTask
)

// replaces reports whether j leaves no place for an older job.
func (j *Job) replaces(old *Job) bool {
	if j.task != old.task {
		return j.task == sleepTask || old.task == sleepTask
	}
	return j.task == playTask || j.move.Axes&old.move.Axes != 0
}

// over returns a job that has ended without running.
func over(result Result, err error) *Job {
	j := &Job{result: result, err: err, done: make(chan struct{})}
	close(j.done)
	return j
}

// admit queues a job for the next tick. If ctx ends first, its motion comes to a smooth halt.
func (e *Engine) admit(ctx context.Context, j *Job) *Job {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.enlist(ctx, j)
}

// enlist is admit for a caller that holds the lock.
func (e *Engine) enlist(ctx context.Context, j *Job) *Job {
	if err := cmp.Or(context.Cause(ctx), e.refusal()); err != nil {
		return over(Result{}, err)
	}
	if e.manner.Rest != nil && j.task != sleepTask {
		return over(Result{}, e.manner.Rest)
	}
	e.cancel(ErrReplaced, j.replaces)
	j.done = make(chan struct{})
	j.unwatch = context.AfterFunc(ctx, func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.cancel(context.Cause(ctx), func(other *Job) bool { return other == j })
	})
	e.jobs = append(e.jobs, j)
	if j.task == sleepTask {
		e.wantAwake = false
	} else {
		e.rouse()
	}
	return j
}

// cancel ends the jobs that match, and the motion that they began.
func (e *Engine) cancel(why error, match func(*Job) bool) {
	e.jobs = slices.DeleteFunc(e.jobs, func(j *Job) bool {
		if !match(j) {
			return false
		}
		if j.started && e.phase == awake {
			e.mixer.halt(j.move.Axes)
			if j.task == playTask {
				e.mixer.cut()
			}
		}
		e.finish(j, why)
		return true
	})
}

func everyJob(*Job) bool { return true }

// finish answers a job's caller. Taking it off the list is for finish's caller.
func (e *Engine) finish(j *Job, err error) {
	j.result.Measured, j.err = e.measured(), err
	j.unwatch()
	close(j.done)
}

// startJobs starts those that were waiting for the robot to be awake, or for this tick.
func (e *Engine) startJobs() {
	for _, j := range e.jobs {
		if j.started {
			continue
		}
		j.started = true
		e.postponeExpression()
		switch j.task {
		case moveTask:
			j.result = e.mixer.move(j.move)
		case playTask:
			e.mixer.play(j.gesture)
			j.result.Duration = j.gesture.Length()
		}
	}
}

// reviewJobs answers those that have arrived or failed to. It returns a fault that needs a trip.
func (e *Engine) reviewJobs() (serious *Fault) {
	e.jobs = slices.DeleteFunc(e.jobs, func(j *Job) bool {
		if !j.started {
			return false
		}
		j.arrival.observe(&e.governor.joints, &e.state.Joints)
		axes := j.move.Axes
		switch j.task {
		case playTask:
			j.result.Limited |= e.mixer.limited &^ e.lacking
		case steadyTask:
			axes = axis.All
		}
		if !e.ended(axes) {
			return false
		}
		done, fault := e.judge(&j.arrival)
		switch {
		case fault == nil && done:
			e.finish(j, nil)
		case fault != nil && fault.mild && (e.recentFault() == nil || e.fault.Count < MaxRecoveries):
			e.record(fault)
			e.finish(j, fault)
		case fault != nil:
			serious = fault
			return false
		}
		return done
	})
	return serious
}

// ended reports whether the path of these axes has been sent to its end, with nothing added to it.
func (e *Engine) ended(axes axis.Set) bool {
	const caughtUp = 0.05 // degrees or millimetres
	behind := axis.Apart(e.governor.wanted.Pose(), e.governor.at.Pose(), caughtUp)
	return e.mixer.plain() && e.mixer.moving()&axes == 0 && behind&^e.mixer.moving() == 0
}
