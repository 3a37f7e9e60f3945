package robot

import (
	"fmt"

	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/relay/agent"
	"github.com/reachylink/reachy-link/relay/turn"
)

// previewChars is how much of a task's result task_completed repeats.
const previewChars = 200

// answer starts a run for what the robot's user said.
func (s *seat) answer(text string) error {
	streaming := s.door.settings.Streaming
	return s.session.Replace(turn.Request{
		Runtime:  s.door.Runtime,
		Turn:     agent.Turn{Text: text, Profile: *s.profile()},
		Chunking: turn.Chunking{MinChars: streaming.MinChunkChars, Interval: streaming.FlushInterval.Duration()},
	})
}

// forward sends a session's event to the robot.
func (s *seat) forward(e turn.Event) {
	if e.Kind == turn.Offered {
		s.confirm(e.ID)
	} else if frame := frameFor(e); frame != nil {
		s.robot.Send(frame)
	}
}

// confirm tells the session when the robot has the notice that was just sent.
func (s *seat) confirm(notice string) {
	delivered := func() { s.session.Delivered(notice) }
	if s.stream == nil {
		s.conn.Load().Confirm(delivered)
		return
	}
	s.robot.Send(protocol.NoticeEnd{NoticeID: notice})
	s.stream.Confirm(delivered)
}

func frameFor(e turn.Event) protocol.Frame {
	switch e.Kind {
	case turn.Heard:
		return protocol.State{State: protocol.Processing}
	case turn.Idled:
		return protocol.State{State: protocol.Idle}
	case turn.Started:
		return protocol.StreamStart{RunID: e.Run}
	case turn.Said:
		return protocol.StreamDelta{RunID: e.Run, Text: e.Text}
	case turn.Felt:
		return protocol.Emotion{Emotion: e.Text}
	case turn.ToolStarted:
		return protocol.ToolStart{RunID: e.Run, ToolName: e.Text}
	case turn.ToolEnded:
		return protocol.ToolEnd{RunID: e.Run, ToolName: e.Text}
	case turn.TaskSpawned:
		return protocol.TaskSpawned{TaskRunID: e.ID, TaskLabel: e.Text}
	case turn.Ended:
		return protocol.StreamEnd{RunID: e.Run, FullText: e.Text}
	case turn.Aborted:
		return protocol.StreamAbort{RunID: e.Run, Reason: e.Text}
	case turn.TaskEnded:
		return protocol.TaskCompleted{TaskRunID: e.ID, Summary: summary(e.Outcome), ResultPreview: preview(e.Text)}
	default:
		return nil
	}
}

func summary(outcome agent.Outcome) string {
	if outcome == agent.OutcomeOK {
		return "Task completed"
	}
	return "Task ended: " + string(outcome)
}

func preview(result string) string {
	start := fmt.Sprintf("%.*s", previewChars, result) // counts characters, not bytes
	if len(start) < len(result) {
		return start + "…"
	}
	return start
}
