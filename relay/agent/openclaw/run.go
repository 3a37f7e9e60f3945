package openclaw

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/reachylink/reachy-link/relay/agent"
	"github.com/reachylink/reachy-link/relay/agent/quickjson"
)

// maxRetryWait is how long in all a turn waits between the gateway's tries of a
// failing model. The gateway itself would wait for minutes, or a whole Retry-After.
const maxRetryWait = 15 * time.Second

// A run is one turn at the gateway. It passes the operator's events on to the
// listener, and lets the node's calls through in their place among them.
type run struct {
	agent.Turn
	id, key  string
	ctx      context.Context
	cancel   context.CancelFunc
	ended    chan error
	hopeless chan error  // the run goes on, but is not worth waiting for
	stall    *time.Timer // runs while no tool does
	patience time.Duration
	// fallsBack is set if the gateway's tries lead to another model in the end.
	fallsBack bool

	mu        sync.Mutex
	out       agent.Listener // nil once closed
	speech    speech
	calls     map[string]*toolCall // those started and not ended, by id
	started   chan struct{}        // closed when the next call starts
	accepted  bool
	failure   string            // the kind of error that the gateway named
	retrying  time.Duration     // waits between tries since the model last got on
	delegated bool              // it has asked for a sub-agent
	storing   []<-chan struct{} // each closed when one of its tasks is in the store
}

type toolCall struct {
	name    string
	args    json.RawMessage // as the model wrote them
	claimed bool
}

// A runEvent is the payload of an "agent" or "chat" event.
type runEvent struct {
	RunID, SessionKey string

	Stream string
	Data   struct {
		Text, ItemID            string // stream "assistant"
		Kind, ProgressText      string // stream "item"
		Phase, Name, ToolCallID string // stream "tool"
		Args                    json.RawMessage
		Reason                  string // stream "run_status"
		DelayMs                 float64
	}

	State       string // "chat" only
	ErrorKind   string
	ErrorDetail struct{ FailoverReason string }
}

func newRun(ctx context.Context, p placement, out agent.Listener, patience time.Duration) *run {
	r := &run{
		Turn: p.Turn, out: out, patience: patience, stall: time.NewTimer(patience),
		// The gateway answers an id that it has seen with the old result.
		id: rand.Text(), key: sessionKey(p.Profile.AgentID, p.Conversation),
		fallsBack: p.fallsBack(), hopeless: make(chan error, 1),
		ended: make(chan error, 1), calls: map[string]*toolCall{}, started: make(chan struct{}),
	}
	r.ctx, r.cancel = context.WithCancel(ctx)
	return r
}

// close cancels the run's commands and stops its output. When it returns, the
// tasks that the listener has heard of are durable.
func (r *run) close() {
	r.cancel()
	r.mu.Lock()
	r.out = nil
	r.stall.Stop()
	r.mu.Unlock()
	for _, stored := range r.storing {
		<-stored
	}
}

// ifOpen is the gate through which everything from the gateway passes.
func (r *run) ifOpen(do func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.out == nil {
		return
	}
	do()
	if len(r.calls) == 0 {
		r.stall.Reset(r.patience)
	} else {
		r.stall.Stop() // tools have deadlines of their own
	}
}

func (r *run) onEvent(e *runEvent) {
	r.ifOpen(func() {
		switch d := &e.Data; {
		case e.Stream == "assistant":
			r.say(r.speech.update(d.ItemID, d.Text))
		case e.Stream == "item" && d.Kind == "preamble":
			r.say(r.speech.complete(d.ProgressText))
		case e.Stream == "tool" && d.Phase == "start":
			r.startCall(d.ToolCallID, &toolCall{name: relayName(d.Name), args: d.Args})
		case e.Stream == "tool" && d.Phase == "result" && r.calls[d.ToolCallID] != nil:
			r.out.ToolEnded(r.calls[d.ToolCallID].name)
			delete(r.calls, d.ToolCallID)
		case e.Stream == "run_status" && d.Phase == "retrying":
			r.onRetry(d.Reason, time.Duration(d.DelayMs)*time.Millisecond)
		case e.State == "error":
			r.failure = cmp.Or(e.ErrorDetail.FailoverReason, e.ErrorKind)
		}
	})
}

func (r *run) onRetry(kind string, delay time.Duration) {
	r.retrying += delay
	if r.retrying > maxRetryWait && !r.fallsBack && len(r.hopeless) == 0 {
		r.hopeless <- explainFailure(kind, fmt.Errorf("the gateway's requests to the model keep failing (%s); its log has the details", kind))
	}
}

func (r *run) say(text string) {
	if text != "" {
		r.out.Text(text)
	}
}

func (r *run) startCall(id string, call *toolCall) {
	r.speech, r.retrying = speech{}, 0
	r.calls[id] = call
	r.delegated = r.delegated || call.name == agent.ToolSpawn
	r.out.ToolStarted(call.name)
	close(r.started)
	r.started = make(chan struct{})
}

func (r *run) onTask(id, label string, stored <-chan struct{}) {
	r.ifOpen(func() {
		r.storing = append(r.storing, stored)
		r.out.TaskSpawned(id, label)
	})
}

// claim waits until the listener has heard of a call, and so of the text before
// it: the node's connection may be ahead of the operator's. Each call is claimed
// once at most. It returns nil for a call that is not this run's.
func (r *run) claim(ctx context.Context, id, name string) *toolCall {
	for {
		r.mu.Lock()
		call, started := r.calls[id], r.started
		ours := call != nil && call.name == name && !call.claimed
		if ours {
			call.claimed = true
		}
		r.mu.Unlock()
		if ours {
			return call
		}
		select {
		case <-started:
		case <-ctx.Done():
			return nil
		}
	}
}

// onResponse takes the gateway's acceptance, and then the outcome.
func (r *run) onResponse(payload json.RawMessage, err error) {
	var outcome struct {
		Status, Summary string
		Result          struct{ Payloads []struct{ Text string } }
	}
	if err == nil {
		err = quickjson.Unmarshal(payload, &outcome)
	}
	r.ifOpen(func() {
		last := ""
		if all := outcome.Result.Payloads; len(all) > 0 {
			last = all[len(all)-1].Text
		}
		switch {
		case err != nil && !r.accepted: // not the model's fault: the gateway may be shutting down
		case err != nil:
			err = explainFailure(r.failure, err)
		case outcome.Status == "accepted":
			r.accepted = true
			return
		case outcome.Status == "ok":
			r.say(r.speech.complete(last))
		case outcome.Status == "timeout": // also when aborted at the gateway
			err = agent.Fail("OpenClaw stopped my answer.", errors.New(outcome.Summary))
		default:
			err = explainFailure(r.failure, errors.New(cmp.Or(last, outcome.Summary)))
		}
		if len(r.ended) == 0 {
			r.ended <- err
		}
	})
}

var errOverflow = errors.New("the history is too long for the model")

// explainFailure words a failed run for the user. The gateway's own text may
// quote the provider, and goes only to the log.
func explainFailure(kind string, cause error) error {
	switch kind {
	case "rate_limit", "overloaded":
		return agent.Fail("The model is busy. Please try again in a moment.", cause)
	case "auth", "auth_permanent", "billing":
		return agent.Fail("The model's provider refused my account.", cause)
	case "model_not_found":
		return agent.Fail("OpenClaw does not have the model that I am set to use.", cause)
	case "format":
		return agent.Fail("The model could not answer.", fmt.Errorf("%w (if the model takes no tools, set compat.supportsTools to false in its entry in openclaw.json)", cause))
	case "context_overflow", "context_length":
		return agent.Fail("Our conversation grew too long for the model. Please say that again.", fmt.Errorf("%w: %w", errOverflow, cause))
	default:
		return agent.Fail("The model could not answer.", cause)
	}
}
