package relay

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/log"
	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"github.com/reachylink/reachy-link/internal/backoff"
	"github.com/reachylink/reachy-link/internal/control"
	"github.com/reachylink/reachy-link/protocol/skill"
	"github.com/reachylink/reachy-link/relay/agent"
	"github.com/reachylink/reachy-link/relay/auth"
	"github.com/reachylink/reachy-link/relay/config"
)

// A Rehearsal is one real turn with a stand-in for the robot, so that nothing moves.
type Rehearsal struct {
	Tool   string // that the model was asked to call; empty if it may call none
	Called bool   // whether a call reached the stand-in
	Reply  string // as the model wrote it
	Took   time.Duration
}

const (
	rehearse    control.Method[struct{}, Rehearsal] = "rehearse"
	fingerprint control.Method[struct{}, string]    = "fingerprint"

	startPoll = 10 * time.Millisecond
)

// ErrOtherSettings means that the running relay's channels or runtime are not those asked about.
var ErrOtherSettings = errors.New("the running relay was started with other settings")

// Running reports whether a relay runs in cfg's state folder. It may do so with ErrOtherSettings.
func Running(ctx context.Context, cfg *config.Config) (bool, error) {
	theirs, err := fingerprint.Call(ctx, cfg.StatePath(controlFile), struct{}{})
	switch {
	case errors.Is(err, control.ErrNotRunning):
		return false, nil
	case err == nil && theirs != fingerprintOf(cfg):
		return true, ErrOtherSettings
	}
	return err == nil, err
}

func fingerprintOf(cfg *config.Config) string {
	text, _ := json.Marshal([]any{cfg.Channels, cfg.Relay.Runtime, cfg.Relay.Public}) // what was read from JSON encodes
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}

// Rehearse has the running relay take a turn. If there is none it runs one for as
// long as that takes, with its doors shut.
func Rehearse(ctx context.Context, cfg *config.Config) (Rehearsal, error) {
	rehearsal, err := rehearse.Call(ctx, cfg.StatePath(controlFile), struct{}{})
	if !errors.Is(err, control.ErrNotRunning) {
		return rehearsal, err
	}
	group, ctx := errgroup.WithContext(ctx)
	ctx, stop := context.WithCancel(ctx)
	group.Go(func() error {
		return run(ctx, cfg, log.New(io.Discard), Network{}, func(*core) ([]door, error) { return nil, nil })
	})
	for errors.Is(err, control.ErrNotRunning) && backoff.Sleep(ctx, startPoll) == nil {
		rehearsal, err = rehearse.Call(ctx, cfg.StatePath(controlFile), struct{}{})
	}
	stop()
	if failure := group.Wait(); failure != nil {
		return rehearsal, failure
	}
	return rehearsal, err
}

func (c *core) handleRehearsals(mux *http.ServeMux) {
	fingerprint.Handle(mux, func(context.Context, struct{}) (string, error) { return fingerprintOf(c.cfg), nil })
	rehearse.Handle(mux, c.rehearse)
}

func (c *core) rehearse(ctx context.Context, _ struct{}) (Rehearsal, error) {
	turn := agent.Turn{ID: uuid.NewString(), Text: "What is your status?", Profile: c.cfg.RobotProfile()}
	// With an earlier rehearsal in its history, a model might answer from memory.
	turn.Conversation = auth.Identity{Kind: auth.Operator}.Conversation(config.RobotChannel, "rehearsal", turn.ID)
	turn.Profile.Prompt = "You are a robot whose owner is testing its tools. Answer in one short sentence."
	tool := easiest(turn.Profile.Tools)
	if tool != "" {
		turn.Profile.Prompt += " First call the tool " + tool + ", once."
	}

	actor, start := new(standIn), time.Now()
	defer c.cast.enter(turn.Conversation, actor)()
	err := c.runtime.Reply(ctx, turn, actor)
	actor.mu.Lock()
	defer actor.mu.Unlock()
	return Rehearsal{Tool: tool, Called: actor.called, Reply: strings.TrimSpace(actor.reply.String()), Took: time.Since(start)}, err
}

// easiest names the tool that suits the rehearsal's question, or else any.
func easiest(tools skill.Set) string {
	if status, ok := tools.Find(skill.Prefix + "status"); ok {
		return status.Name
	}
	if len(tools) == 0 {
		return ""
	}
	return tools[0].Name
}

// A cast is the real robots and the stand-ins, which no operator's list should show.
type cast struct {
	robots   agent.Robots
	standIns sync.Map // of agent.Conversation to *standIn
}

// enter has actor take a conversation's commands until it leaves.
func (c *cast) enter(conversation agent.Conversation, actor *standIn) (leave func()) {
	c.standIns.Store(conversation, actor)
	return func() { c.standIns.Delete(conversation) }
}

func (c *cast) standIn(conversation agent.Conversation) (leave func()) {
	return c.enter(conversation, new(standIn))
}

// CallTool implements [agent.Robots].
func (c *cast) CallTool(ctx context.Context, conversation agent.Conversation, name string, args json.RawMessage) agent.Result {
	if actor, ok := c.standIns.Load(conversation); ok {
		return actor.(*standIn).act()
	}
	return c.robots.CallTool(ctx, conversation, name, args)
}

// A standIn takes a rehearsal's commands, and is its [agent.Listener].
type standIn struct {
	mu     sync.Mutex
	called bool
	reply  strings.Builder
}

func (s *standIn) act() agent.Result {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.called = true
	return agent.Success(map[string]any{"message": "This is a test, and the call arrived."})
}

func (s *standIn) Text(delta string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reply.WriteString(delta)
}

func (*standIn) ToolStarted(string)      {}
func (*standIn) ToolEnded(string)        {}
func (*standIn) TaskSpawned(_, _ string) {}
