//go:build real

package redis_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/charmbracelet/log"
	goredis "github.com/redis/go-redis/v9"

	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/relay/agent"
	"github.com/reachylink/reachy-link/relay/store"
)

// noteUses writes what the store would of so many conversations, since storing a turn in each would take a minute.
func noteUses(t *testing.T, client *goredis.Client, owner string, count int) {
	const batch = 1000
	for first := 0; first < count; first += batch {
		uses, index := map[string]any{}, []goredis.Z{}
		for i := first; i < min(first+batch, count); i++ {
			name := fmt.Sprint(owner, i)
			uses[name], index = time.Now().Unix(), append(index, goredis.Z{Member: name})
		}
		rig.Check(t, client.HSet(t.Context(), t.Name()+":records:last-uses", uses).Err())
		rig.Check(t, client.ZAdd(t.Context(), t.Name()+":index:last-uses", index...).Err())
	}
}

// The store's clock is fake, and stands still while it waits for the real Redis.
func TestAnOwnerKeepsItsLatest200000Conversations(t *testing.T) {
	server := start(t)
	synctest.Test(t, func(t *testing.T) {
		const owner = "websocket/anonymous/"
		ctx, s := t.Context(), store.New(shared(t, server, newFile(t)))
		client, _ := s.Shared().Connect()
		defer client.Close()
		tend := func(leads bool) {
			ctx, stop := context.WithTimeout(ctx, 90*time.Second)
			defer stop()
			s.Tend(ctx, func() bool { return leads }, log.New(io.Discard))
		}
		use := func(conversations ...agent.Conversation) {
			for _, c := range conversations {
				rig.Check(t, errors.Join(s.AppendTurn(ctx, c, []byte("turn")), s.PostNotice(ctx, c, agent.Notice{ID: "n"}),
					s.ChangeReminders(ctx, c, func([]store.Reminder) ([]store.Reminder, error) { return []store.Reminder{{}}, nil })))
			}
			tend(false)
		}
		use("websocket/user/ann", owner+"regular")
		use(owner+"gone", owner+"went")
		use(owner + "regular")
		noteUses(t, client, owner, 200_000-1)
		tend(true)

		for c, kept := range map[agent.Conversation]bool{"websocket/user/ann": true, owner + "regular": true, owner + "gone": false, owner + "went": false} {
			turns, _, err := s.RecentTurns(ctx, c, 100)
			rig.Check(t, err)
			notices, err := s.PendingNotices(ctx, c)
			rig.Check(t, err)
			reminded := client.HExists(ctx, t.Name()+":records:reminders", string(c)).Val()
			if len(turns) > 0 != kept || len(notices) > 0 != kept || reminded != kept {
				t.Errorf("%s has %d turns and %d notices; reminders: %v", c, len(turns), len(notices), reminded)
			}
		}
		if count := client.ZCard(ctx, t.Name()+":index:last-uses").Val(); count != 200_000+1 {
			t.Errorf("the two owners have %d conversations", count)
		}
	})
}
