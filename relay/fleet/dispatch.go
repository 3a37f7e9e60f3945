package fleet

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/protocol/skill"
	"github.com/reachylink/reachy-link/relay/agent"
)

// MaxInFlight is how many commands may await one robot's answer.
const MaxInFlight = 32

// How long a robot gets, beyond the move itself. Answering is optional in the
// documented protocol, so a turn cannot wait long for a plain client. One that
// described itself always answers, but may have to wake first or dance at length.
const (
	plainPatience     = 6 * time.Second
	describedPatience = 60 * time.Second
	longestMove       = 2 * time.Minute
)

// Source is who gives a command. A later one outranks an earlier one: a command
// is held while one of higher rank is in flight.
type Source uint8

// The sources.
const (
	FromAgent Source = iota
	FromMCP
	FromOperator
)

// A Command is one call of a robot's tool.
type Command struct {
	Source Source
	By     string          // the operator, unless it is the agent's
	Tool   string          // with skill.Prefix
	Args   json.RawMessage `json:",omitempty"`
}

// A flight is a command that was sent and awaits its result.
type flight struct {
	id       string
	source   Source
	moves    bool
	deadline time.Time
	result   agent.Result
	settled  chan struct{}
}

// Do checks a command, sends it once, and waits for the robot's result, the
// deadline or the end of ctx. Whatever goes wrong is told in the Result.
func (r *Robot) Do(ctx context.Context, command Command) agent.Result {
	result := r.do(ctx, command)
	if r.observer != nil {
		r.observer.Commanded(r, command, result)
	}
	return result
}

func (r *Robot) do(ctx context.Context, command Command) agent.Result {
	tool, args, err := r.check(command)
	if err != nil {
		return agent.Refusal(err)
	}
	f := &flight{id: uuid.NewString(), source: command.Source, moves: Moves(tool.Name), settled: make(chan struct{})}
	frame := protocol.RobotCommand{
		Action: tool.Action(), Params: args.JSON(), CommandID: f.id,
		Direct: command.Source != FromAgent && r.Has(protocol.FeatureControl),
	}
	if err := r.launch(ctx, f, frame, r.patience(args)); err != nil {
		return agent.Refusal(err)
	}
	select {
	case <-f.settled:
	case <-ctx.Done():
		r.abandon(f, "it was interrupted")
	case <-time.After(time.Until(f.deadline)):
		r.abandon(f, "the robot did not answer")
	}
	return f.result
}

func (r *Robot) check(command Command) (skill.Tool, skill.Args, error) {
	tool, able := r.Tools.Find(command.Tool)
	switch {
	case command.Source != FromOperator && !r.Allows(command.Tool):
		return tool, nil, fmt.Errorf("the tool %.64q is not allowed here", command.Tool)
	case !able:
		return tool, nil, fmt.Errorf("this robot has no tool %.64q", command.Tool)
	}
	args, err := tool.Check(command.Args)
	return tool, args, err
}

// patience doubles a move's time, since some clients sleep again after it.
func (r *Robot) patience(args skill.Args) time.Duration {
	seconds, _ := args["duration"].(float64)
	move := 2 * time.Duration(min(max(seconds, 1), longestMove.Seconds())*float64(time.Second))
	if r.About == nil {
		return plainPatience + move
	}
	return describedPatience + move
}

// launch sends f's frame once no command of higher rank is in flight.
func (r *Robot) launch(ctx context.Context, f *flight, frame protocol.Frame, patience time.Duration) error {
	for {
		outranking, err := r.tryLaunch(ctx, f, frame, patience)
		if outranking == nil {
			return err
		}
		select {
		case <-outranking.settled:
		case <-ctx.Done():
		}
	}
}

func (r *Robot) tryLaunch(ctx context.Context, f *flight, frame protocol.Frame, patience time.Duration) (outranking *flight, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case ctx.Err() != nil:
		return nil, fmt.Errorf("not sent: %w", ctx.Err())
	case r.gone:
		return nil, ErrOffline
	case r.yields(f):
		return nil, ErrReserved
	case len(r.inFlight) >= MaxInFlight:
		return nil, fmt.Errorf("%d commands already await this robot's answer", MaxInFlight)
	}
	start := time.Now()
	for _, other := range r.inFlight {
		if other.source > f.source {
			return other, nil
		}
		// A plain client may run its commands one after another.
		if r.About == nil && other.deadline.Add(-plainPatience).After(start) {
			start = other.deadline.Add(-plainPatience)
		}
	}
	if r.Link.Send(frame) != nil {
		return nil, ErrOffline
	}
	f.deadline = start.Add(patience)
	r.inFlight = append(r.inFlight, f)
	return nil, nil
}

// Answer takes a robot_result, whose Result is an object. An unknown id is ignored.
func (r *Robot) Answer(result protocol.RobotResult) {
	r.settle(result.CommandID, readResult(result.Result))
}

// settle gives a command its result, unless it has one.
func (r *Robot) settle(id string, result agent.Result) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := slices.IndexFunc(r.inFlight, func(f *flight) bool { return f.id == id }); i >= 0 {
		r.inFlight[i].land(result)
		r.inFlight = slices.Delete(r.inFlight, i, i+1)
	}
}

func (f *flight) land(result agent.Result) {
	f.result = result
	close(f.settled)
}

func (r *Robot) disconnect() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, f := range r.inFlight {
		f.land(unconfirmed("the link dropped"))
	}
	r.gone, r.inFlight = true, nil
}
