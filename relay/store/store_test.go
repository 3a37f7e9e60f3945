package store_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reachylink/reachy-link/relay/agent"
	"github.com/reachylink/reachy-link/relay/store"
	"github.com/reachylink/reachy-link/relay/store/storetest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestFileKeepsTheContract(t *testing.T) {
	storetest.Contract(t, func(t *testing.T) store.Backend { return storetest.NewFile(t) })
}

func TestUnreadableFilesAreRefusedAndLeftAlone(t *testing.T) {
	newer := filepath.Join(t.TempDir(), "newer.db")
	file, err := store.OpenFile(newer)
	must(t, err)
	must(t, file.Update(t.Context(), "meta", "format", func([]byte) ([]byte, error) { return []byte("99"), nil }))
	must(t, file.Close())
	damaged := filepath.Join(t.TempDir(), "damaged.db")
	must(t, os.WriteFile(damaged, bytes.Repeat([]byte("junk"), 10_000), 0o600))

	for path, want := range map[string]string{newer: "it has format 99", damaged: "the store is damaged"} {
		before, _ := os.ReadFile(path)
		_, err := store.OpenFile(path)
		after, _ := os.ReadFile(path)
		if err == nil || !strings.Contains(err.Error(), want) || !bytes.Equal(before, after) {
			t.Errorf("got %v, want %q; unchanged: %v", err, want, bytes.Equal(before, after))
		}
	}
}

func TestRecentTurnsAreWholeAndWithinTheBudget(t *testing.T) {
	s := storetest.New(t)
	for _, turn := range []string{"1", "second", "third"} {
		must(t, s.AppendTurn(t.Context(), "c", []byte(turn)))
	}
	for budget, want := range map[int]string{4: "", 10: "third", 11: "second,third", 99: "1,second,third"} {
		turns, _, err := s.RecentTurns(t.Context(), "c", budget)
		if got := string(bytes.Join(turns, []byte(","))); got != want || err != nil {
			t.Errorf("within %d bytes: %q, %v", budget, got, err)
		}
	}
}

func TestOutboxIgnoresRepeatsAndRefusesPastItsLimit(t *testing.T) {
	s := storetest.New(t)
	post := func(id string) error { return s.PostNotice(t.Context(), "c", agent.Notice{ID: id}) }
	must(t, errors.Join(post("a"), post("b"), post("a"), s.MarkDelivered(t.Context(), "c", "a"), post("a")))
	if pending, _ := s.PendingNotices(t.Context(), "c"); len(pending) != 1 || pending[0].ID != "b" {
		t.Fatalf("pending: %v", pending)
	}
	for i := range store.MaxPendingNotices - 1 {
		must(t, post(fmt.Sprint(i)))
	}
	if err := post("last"); !errors.Is(err, store.ErrOutboxFull) {
		t.Error(err)
	}
}

func TestPairing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, ctx := storetest.New(t), t.Context()
		first, created, err := s.RequestPairing(ctx, "door", "a")
		again, createdAgain, _ := s.RequestPairing(ctx, "door", "a")
		if err != nil || !created || createdAgain || len(first.Code) != 8 || again.Code != first.Code {
			t.Fatalf("%+v, then %+v: %v", first, again, err)
		}
		late, _, _ := s.RequestPairing(ctx, "door", "b")
		_, _, _ = s.RequestPairing(ctx, "door", "c")
		if _, _, err := s.RequestPairing(ctx, "door", "d"); !errors.Is(err, store.ErrPairingsFull) {
			t.Errorf("a fourth request: %v", err)
		}

		if sender, err := s.ApprovePairing(ctx, "door", " "+strings.ToLower(first.Code)); sender != "a" {
			t.Fatalf("approved %q, %v", sender, err)
		}
		here, _ := s.IsApproved(ctx, "door", "a")
		elsewhere, _ := s.IsApproved(ctx, "other", "a")
		if waiting, _ := s.PairingRequests(ctx, "door"); !here || elsewhere || len(waiting) != 2 {
			t.Errorf("approved here %v, elsewhere %v; waiting %v", here, elsewhere, waiting)
		}

		time.Sleep(store.PairingLifetime)
		if _, err := s.ApprovePairing(ctx, "door", late.Code); !errors.Is(err, store.ErrNoSuchCode) {
			t.Errorf("an expired code: %v", err)
		}
		must(t, s.RevokeApproval(ctx, "door", "a"))
		if left, _ := s.Approvals(ctx, "door"); len(left) != 0 {
			t.Errorf("after revoking: %v", left)
		}
	})
}

type countedUpdates struct {
	store.Backend
	count int
}

func (c *countedUpdates) Update(ctx context.Context, table store.Table, key string, change func([]byte) ([]byte, error)) error {
	c.count++
	return c.Backend.Update(ctx, table, key, change)
}

func TestASightingIsWrittenOnlyWhenItChanges(t *testing.T) {
	updates := &countedUpdates{Backend: storetest.NewFile(t)}
	s, now := store.New(updates), time.Now()
	for _, group := range []string{"hall", "hall", "shop", "shop"} {
		must(t, s.ChangeSighting(t.Context(), "id", func(*store.Sighting) *store.Sighting {
			return &store.Sighting{LastSeen: now, Groups: []string{group}}
		}))
	}
	if stored, err := s.Sighting(t.Context(), "id"); err != nil || stored.Groups[0] != "shop" || updates.count != 2 {
		t.Errorf("%d writes left %v, %v", updates.count, stored, err)
	}
}

func TestAHistoryKeepsItsLatest1000Turns(t *testing.T) {
	s := storetest.New(t)
	must(t, s.AppendTurn(t.Context(), "c", []byte("first")))
	var writers sync.WaitGroup
	for range 1000 {
		writers.Go(func() { must(t, s.AppendTurn(t.Context(), "c", []byte("later"))) })
	}
	writers.Wait()
	if turns, _, err := s.RecentTurns(t.Context(), "c", 1<<20); len(turns) != 1000 || string(turns[0]) != "later" {
		t.Errorf("it has %d turns, %v", len(turns), err)
	}
}
