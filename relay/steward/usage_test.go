package steward

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/reachylink/reachy-link/relay/store"
)

func TestUsageIsKeptFor62DaysBesideToday(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		usage := store.Usage{}
		for range 100 {
			time.Sleep(24 * time.Hour)
			add(usage, store.Usage{time.Now().Format(time.DateOnly): {Turns: 1}})
		}
		if today := usage[time.Now().Format(time.DateOnly)]; len(usage) != 62+1 || today.Turns != 1 {
			t.Errorf("%d days are kept, and today has %+v", len(usage), today)
		}
	})
}
