package openclaw

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reachylink/reachy-link/relay/agent"
	"github.com/reachylink/reachy-link/relay/agent/openclaw/rpc"
	"github.com/reachylink/reachy-link/relay/store"
)

// How far back in a history a task's result is looked for, and how much is read.
const (
	historyMessages = 200
	maxResultChars  = store.MaxNoticeBytes / 4
)

// A gatewayTask is an entry of the gateway's ledger.
type gatewayTask struct {
	ID, Runtime, Title     string
	SessionKey             string // of the conversation that asked
	ChildSessionKey, RunID string
	Status, DeliveryStatus string
	Error, Result          string
	CreatedAt              store.GatewayMark
}

func (t gatewayTask) ended() bool { return t.Status != "queued" && t.Status != "running" }

func (t gatewayTask) outcome() agent.Outcome {
	switch {
	case t.Status == "completed":
		return agent.OutcomeOK
	case t.Status == "timed_out":
		return agent.OutcomeTimeout
	case t.Status == "failed" && !strings.Contains(t.Error, "restart"):
		return agent.OutcomeError
	default:
		return agent.OutcomeInterrupted
	}
}

// task reads a task's state. One that the gateway has forgotten has ended.
func (l *link) task(ctx context.Context, id string) (gatewayTask, error) {
	var got struct{ Task gatewayTask }
	err := l.Call(ctx, "tasks.get", rpc.Params{"taskId": id}, &got)
	if isInvalid(err) {
		return gatewayTask{Status: "lost", Error: err.Error()}, nil
	}
	return got.Task, err
}

// isInvalid reports whether the gateway has no such thing as a request named.
func isInvalid(err error) bool {
	refusal, ok := errors.AsType[*rpc.Error](err)
	return ok && refusal.Code == "INVALID_REQUEST"
}

// ownWords returns a task's result as its sub-agent put it, or says that there is none.
func (l *link) ownWords(ctx context.Context, label string, end gatewayTask) (string, error) {
	if end.outcome() == agent.OutcomeOK {
		// The ledger's copy is cut short, but outlasts the sub-agent's session.
		result, err := l.answerOf(ctx, end.ChildSessionKey, end.RunID)
		if result == "" {
			result = end.Result
		}
		if result != "" || err != nil {
			return result, err
		}
	}
	return fmt.Sprintf("The background task %.80q %s.", label, map[agent.Outcome]string{
		agent.OutcomeOK:          "ended with no result",
		agent.OutcomeError:       "failed",
		agent.OutcomeTimeout:     "took too long and was stopped",
		agent.OutcomeInterrupted: "was interrupted",
	}[end.outcome()]), nil
}

// answerOf returns the text that ended a run, or "" if the history holds none.
func (l *link) answerOf(ctx context.Context, sessionKey, runID string) (string, error) {
	if sessionKey == "" {
		return "", nil
	}
	var history struct {
		Messages []struct {
			Role, StopReason string
			Content          any                    // a user's is a string
			Meta             struct{ RunID string } `json:"__openclaw"`
		}
	}
	err := l.Call(ctx, "chat.history", rpc.Params{"sessionKey": sessionKey, "limit": historyMessages, "maxChars": maxResultChars}, &history)
	if isInvalid(err) {
		return "", nil
	}
	for _, m := range slices.Backward(history.Messages) {
		if m.Meta.RunID == runID && m.Role == "assistant" && (m.StopReason == "stop" || m.StopReason == "length") {
			return fmt.Sprintf("%.*s", maxResultChars, textOf(m.Content)), nil
		}
	}
	return "", err
}

// textOf returns the words of a message, without its reasoning.
func textOf(content any) string {
	var words strings.Builder
	parts, _ := content.([]any)
	for _, part := range parts {
		if fields, _ := part.(map[string]any); fields["type"] == "text" {
			fmt.Fprint(&words, fields["text"])
		}
	}
	return strings.TrimSpace(words.String())
}
