package audit_test

import (
	"context"
	"io"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/charmbracelet/log"

	"github.com/reachylink/reachy-link/relay/audit"
	"github.com/reachylink/reachy-link/relay/auth"
	"github.com/reachylink/reachy-link/relay/store"
)

// shortLogs is a backend whose logs keep few entries, so that a test can fill them.
type shortLogs struct {
	store.Backend
	logs map[string][][]byte
}

const (
	kept   = 2 * audit.Share
	shrink = 100_000 / kept
)

func (s shortLogs) Append(_ context.Context, _ store.Table, key string, entry []byte, keep int) error {
	all := slices.Insert(s.logs[key], 0, entry)
	s.logs[key] = all[:min(len(all), keep/shrink)]
	return nil
}

func (s shortLogs) Tail(_ context.Context, _ store.Table, key string, visit func([]byte) bool) error {
	for _, entry := range s.logs[key] {
		if !visit(entry) {
			break
		}
	}
	return nil
}

func TestAFloodPushesOutOnlyItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		records := store.New(shortLogs{logs: map[string][][]byte{}})
		l := &audit.Log{Store: records, Log: log.New(io.Discard)}
		record := func(operator, action, detail string) {
			l.Record(auth.Caller{Account: auth.Account{Name: operator}}, action, "kitchen", detail)
			time.Sleep(time.Millisecond)
		}
		record("ada", "do", "before")
		for i := range 5 * kept {
			if record("ada", "do", strconv.Itoa(i)); i == 2*kept {
				record("ada", "camera", "meanwhile")
				record("grace", "do", "by another")
			}
		}
		details := func(limit int) (all []string) {
			entries, err := records.Audit(t.Context(), time.Now(), limit)
			if err != nil {
				t.Fatal(err)
			}
			for _, entry := range entries {
				all = append(all, entry.Detail)
			}
			return all
		}
		if all := details(3 * kept); all[len(all)-1] != "before" || all[kept] != "by another" || all[kept+1] != "meanwhile" {
			t.Errorf("the log has %q", all)
		}
		if newest, want := details(2), []string{strconv.Itoa(5*kept - 1), strconv.Itoa(5*kept - 2)}; !slices.Equal(newest, want) {
			t.Errorf("the newest entries are %q, want %q", newest, want)
		}
	})
}
