package store

import (
	"context"
	"slices"

	"github.com/reachylink/reachy-link/relay/agent"
)

// A GatewayTask is a sub-agent of an OpenClaw gateway whose end is yet to be announced.
type GatewayTask struct {
	ID           string             `json:"id"`
	RunID        string             `json:"runId"`
	Label        string             `json:"label"`
	Conversation agent.Conversation `json:"conversation"`
	Owner        string             `json:"owner,omitempty"` // the relay that will announce it, if there may be several
}

const gatewayTasks records[GatewayTask] = "gateway-tasks"

// GatewayTask returns a remembered task, or nil.
func (s *Store) GatewayTask(ctx context.Context, id string) (*GatewayTask, error) {
	return gatewayTasks.get(ctx, s, id)
}

// ChangeGatewayTask atomically replaces a record; see [Backend.Update].
func (s *Store) ChangeGatewayTask(ctx context.Context, id string, change func(old *GatewayTask) (*GatewayTask, error)) error {
	return gatewayTasks.update(ctx, s, id, change)
}

// RemoveGatewayTask forgets a task.
func (s *Store) RemoveGatewayTask(ctx context.Context, id string) error {
	return gatewayTasks.put(ctx, s, id, nil)
}

// GatewayTasks returns every remembered task.
func (s *Store) GatewayTasks(ctx context.Context) ([]GatewayTask, error) {
	return gatewayTasks.list(ctx, s, "")
}

// An Aside is something said unasked that a gateway's history does not hold yet.
type Aside struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

// maxAsides is how many of a conversation's latest asides are kept.
const maxAsides = 10

const asides records[[]Aside] = "asides"

// AddAside keeps an aside, once, for the conversation's next turn.
func (s *Store) AddAside(ctx context.Context, conversation agent.Conversation, aside Aside) error {
	s.inUse.add(conversation)
	return s.changeAsides(ctx, conversation, func(all []Aside) []Aside {
		if slices.Contains(all, aside) {
			return all
		}
		return append(all[max(0, len(all)+1-maxAsides):], aside)
	})
}

// Asides returns a conversation's asides, oldest first.
func (s *Store) Asides(ctx context.Context, conversation agent.Conversation) ([]Aside, error) {
	all, err := asides.get(ctx, s, string(conversation))
	if all == nil {
		return nil, err
	}
	return *all, nil
}

// ForgetAsides removes those that were told, and keeps any that came since.
func (s *Store) ForgetAsides(ctx context.Context, conversation agent.Conversation, told []Aside) error {
	return s.changeAsides(ctx, conversation, func(all []Aside) []Aside {
		return slices.DeleteFunc(all, func(a Aside) bool { return slices.Contains(told, a) })
	})
}

func (s *Store) changeAsides(ctx context.Context, conversation agent.Conversation, change func([]Aside) []Aside) error {
	return asides.update(ctx, s, string(conversation), func(old *[]Aside) (*[]Aside, error) {
		if old == nil {
			old = new([]Aside)
		}
		if all := change(*old); len(all) > 0 {
			return &all, nil
		}
		return nil, nil
	})
}
