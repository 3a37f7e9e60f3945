//go:build soak

package soak

import (
	"math"
	"path/filepath"
	"testing"

	"go.etcd.io/bbolt"
	"golang.org/x/sync/errgroup"

	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/relay/agent/openai/completion"
	"github.com/reachylink/reachy-link/relay/store"
)

func storeFile(relay *rig.Relay) string { return filepath.Join(relay.StateDir, "relay.db") }

func openStore(t *testing.T, relay *rig.Relay) *store.Store {
	file, err := store.OpenFile(storeFile(relay))
	rig.Check(t, err)
	return store.New(file)
}

// fillHistories makes the store as old as it gets, so that each new turn pushes one out.
func fillHistories(t *testing.T, relay *rig.Relay, clients []*client) {
	relay.Start()
	relay.Stop()
	s := openStore(t, relay)
	defer s.Close()
	turn := completion.Encoded{}.Append(
		completion.Message{Role: completion.User, Text: "[Mon 2024-01-01 12:00 UTC] This was said long ago, and is about as long as the mean of what is said today."},
		completion.Message{Role: completion.Assistant, Text: "[emotion:happy] So is the answer to it, if one counts the calls of tools, their results and the odd ballad."})
	for _, c := range clients {
		var writers errgroup.Group // who share their commits
		for range store.MaxHistoryTurns {
			writers.Go(func() error { return s.AppendTurn(t.Context(), c.conversation, turn) })
		}
		rig.Check(t, writers.Wait())
	}
}

// A weight is how large the store is, apart from transcripts, which are kept for days.
type weight struct {
	mebibytes float64 // of the file, free pages included
	records   map[string]int
}

// weigh needs the relay stopped.
func weigh(t *testing.T, relay *rig.Relay) weight {
	db, err := bbolt.Open(storeFile(relay), 0o600, &bbolt.Options{ReadOnly: true})
	rig.Check(t, err)
	defer db.Close()
	w := weight{records: map[string]int{}}
	rig.Check(t, db.View(func(tx *bbolt.Tx) error {
		w.mebibytes = float64(tx.Size()) / (1 << 20)
		return tx.ForEach(func(table []byte, bucket *bbolt.Bucket) error {
			if stats := bucket.Stats(); string(table) == "transcripts" {
				w.mebibytes -= float64(stats.LeafAlloc+stats.BranchAlloc) / (1 << 20)
			} else {
				w.records[string(table)] = stats.KeyN
			}
			return nil
		})
	}))
	return w
}

// checkStoreIsLevel allows each table one record for each client, or as many as it had.
func checkStoreIsLevel(t *testing.T, before, after weight, clients int) {
	t.Logf("store MiB, without transcripts: %.1f, then %.1f", before.mebibytes, after.mebibytes)
	if limit := before.mebibytes*1.02 + 2; after.mebibytes > limit {
		t.Errorf("the store's size did not level off: the limit was %.1f", limit)
	}
	for table, n := range after.records {
		if n > max(before.records[table], clients) {
			t.Errorf("the store's %s grew from %d records to %d", table, before.records[table], n)
		}
	}
}

// checkStoreIsSound takes a backup, which inspects every page.
func checkStoreIsSound(t *testing.T, relay *rig.Relay) {
	if output, status := relay.Subcommand("backup", "after").Run(); status != 0 {
		t.Error(output)
	}
}

// checkStoreHolds looks for each finished turn in its client's history.
func checkStoreHolds(t *testing.T, relay *rig.Relay, clients []*client, books *ledger) {
	s := openStore(t, relay)
	defer s.Close()
	lost := books.where(finished)
	for _, c := range clients {
		turns, _, err := s.RecentTurns(t.Context(), c.conversation, math.MaxInt)
		rig.Check(t, err)
		if len(turns) == 0 || tagPattern.Match(turns[0]) {
			t.Fatalf("%s's history has none of its old turns; raise -pause if it had over %d new ones", c.name, store.MaxHistoryTurns)
		}
		for _, turn := range turns {
			// Only its own turn has both the message and the answer.
			if tags := tagPattern.FindAllString(string(turn), 2); len(tags) == 2 && lost[tags[0]].client == c {
				delete(lost, tags[0])
			}
		}
	}
	complain(t, "finished turns are not in the store", lost)
}
