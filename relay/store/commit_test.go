package store

import (
	"bytes"
	"fmt"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
)

// together makes writes share one commit, in this order.
func together(t *testing.T, f *File, writes ...func() error) {
	var all sync.WaitGroup
	queued := make(chan struct{})
	hold := func() error {
		return f.Update(t.Context(), "other", "key", func([]byte) ([]byte, error) { <-queued; return nil, nil })
	}
	for _, write := range append([]func() error{hold}, writes...) {
		all.Go(func() {
			if err := write(); err != nil {
				t.Error(err)
			}
		})
		synctest.Wait()
	}
	close(queued)
	all.Wait()
}

func TestAnEntryIsTheNewestThoughItsCommitEmptiesPages(t *testing.T) {
	for name, logs := range map[string][]string{"beside it": {"a", "b", "c"}, "all over its table": {"b"}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f, err := OpenFile(filepath.Join(t.TempDir(), "relay.db"))
				check(t, err)
				defer f.Close()
				f.db.NoSync = true
				for _, log := range logs {
					for i := range 20 {
						check(t, f.Append(t.Context(), history, log, bytes.Repeat(fmt.Append(nil, i%10), 1500), 100))
					}
				}
				together(t, f,
					func() error { return f.Drop(t.Context(), history, "b") },
					func() error { return f.Append(t.Context(), history, "a", []byte("newest"), 100) })
				if last, err := lastEntries(t.Context(), f, history, "a", 1); err != nil || string(last[0]) != "newest" {
					t.Errorf("the log ends with %.10q: %v", last, err)
				}
				if left, err := lastEntries(t.Context(), f, history, "b", -1); err != nil || len(left) > 0 {
					t.Errorf("%d entries were not dropped: %v", len(left), err)
				}
			})
		})
	}
}
