package steward

import (
	"cmp"
	"context"
	"fmt"

	"github.com/reachylink/reachy-link/protocol/skill"
	"github.com/reachylink/reachy-link/relay/agent"
	"github.com/reachylink/reachy-link/relay/roster"
	"github.com/reachylink/reachy-link/relay/turn"
	"github.com/reachylink/reachy-link/relay/venue"
)

// An Answer is a persona's, as a robot would be given it.
type Answer struct {
	Text     string   `json:"text"`
	Emotions []string `json:"emotions,omitempty"`
	Tools    []string `json:"tools,omitempty" jsonschema:"Those that it called. No robot ran them."`
}

// Try has a persona, which need not be saved, answer in a conversation that is no robot's.
// Trials take turns, since on OpenClaw they share one agent.
func (s *Steward) Try(ctx context.Context, channel venue.Channel, persona venue.Values, conversation agent.Conversation, text string, afresh bool) (Answer, error) {
	settings, err := channel.Try(persona)
	if err != nil {
		return Answer{}, fmt.Errorf("%w: %w", roster.ErrInvalid, err)
	}
	profile := settings.Profile
	profile.Tools = channel.Skills.Filter(func(t skill.Tool) bool { return settings.Commands.Allows(t.Name) })
	select {
	case s.trying <- struct{}{}:
		defer func() { <-s.trying }()
	case <-ctx.Done():
		return Answer{}, ctx.Err()
	}
	if afresh {
		if err := s.forget(ctx, conversation, profile); err != nil {
			return Answer{}, err
		}
	}

	var answer Answer
	ended := make(chan error, 1)
	session := s.Engine.Watch(conversation, turn.FromNow, func(e turn.Event) {
		switch e.Kind {
		case turn.Felt:
			answer.Emotions = append(answer.Emotions, e.Text)
		case turn.ToolStarted:
			answer.Tools = append(answer.Tools, e.Text)
		case turn.Ended:
			answer.Text = e.Text
			ended <- nil
		case turn.Aborted:
			ended <- fmt.Errorf("%w: %s", roster.ErrUnable, e.Text)
		}
	})
	defer session.Close()
	err = cmp.Or(roster.CheckText(text), ctx.Err())
	if err == nil {
		err = session.Replace(turn.Request{Runtime: s.Runtime, Turn: agent.Turn{Text: text, Profile: profile}})
	}
	if err != nil {
		return Answer{}, err
	}
	select {
	case err = <-ended:
	case <-ctx.Done():
		session.Abort("The trial was given up.")
		err = <-ended
	}
	return answer, err
}
