package store

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/charmbracelet/log"

	"github.com/reachylink/reachy-link/relay/agent"
)

func TestInventedNamesPushOutOnlyTheirOwnersLeastUsed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, err := OpenFile(filepath.Join(t.TempDir(), "relay.db"))
		check(t, err)
		f.db.NoSync = true
		s := New(f)
		defer s.Close()
		tend := func(leads bool, lasting time.Duration) {
			ctx, stop := context.WithTimeout(t.Context(), lasting)
			defer stop()
			s.tend(ctx, retention{2, Expiry{"c", 24 * time.Hour}}, func() bool { return leads }, log.New(io.Discard))
		}
		expect := func(want ...string) {
			t.Helper()
			items, err := f.contents(metaTable)
			check(t, err)
			for _, table := range []Table{history, Table(outboxes), Table(asides), Table(agendas), Table(lastUses)} {
				var got []string
				for _, it := range items {
					if it.table == table {
						got = append(got, it.key)
					}
				}
				if !slices.Equal(got, slices.Compact(slices.Sorted(slices.Values(want)))) {
					t.Errorf("%s holds %q", table, got)
				}
			}
		}
		kept := []string{
			"r/robot/enrolled/enrolled", "c/user/ann", "c/user/anna", "c/user/bob",
			"c/user/ann#2",
			"r/robot//2", "r/robot//regular", "c/anonymous/2", "c/anonymous/3", "c/group/2", "c/group/3",
		}
		all := slices.Concat(kept[:4], []string{"r/robot//regular", "r/robot//1", "c/anonymous/9", "c/group/9", "c/user/ann#1", "c/user/ann"}, kept[4:])
		for _, name := range all {
			c, ctx := agent.Conversation(name), t.Context()
			check(t, errors.Join(
				s.AppendTurn(ctx, c, []byte("turn")), s.PostNotice(ctx, c, agent.Notice{ID: "n"}), s.AddAside(ctx, c, Aside{}),
				s.ChangeReminders(ctx, c, func([]Reminder) ([]Reminder, error) { return []Reminder{{}}, nil }),
				s.Fleeting().AppendTurn(ctx, "r/robot//unrecorded", []byte("turn")),
			))
			tend(true, time.Second) // which notes the use as it ends
		}
		tend(false, 2*evictEvery)
		expect(all...)
		tend(true, 2*noteUseEvery)
		expect(kept...)

		check(t, s.AppendTurn(t.Context(), "c/user/brief", []byte("turn")))
		check(t, f.Drop(t.Context(), history, "c/user/brief")) // as Redis would
		tend(true, 26*time.Hour)
		expect(kept...)
	})
}
