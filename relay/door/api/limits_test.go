package api_test

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"github.com/reachylink/reachy-link/relay/agent"
	"github.com/reachylink/reachy-link/relay/auth"
	"github.com/reachylink/reachy-link/relay/roster"
	"github.com/reachylink/reachy-link/relay/store"
)

func TestALongEntryIsClipped(t *testing.T) {
	withRelay(t, func(t *testing.T, r *relay) {
		kitchen := r.edge("kitchen")
		kitchen.say(strings.Repeat("é", 9000))
		kitchen.take()
		heard := texts(transcript(r.operator("root", auth.RoleAdmin)), roster.KindHeard)
		if n := utf8.RuneCountInString(heard[0]); n < 8000 || n > 8001 {
			t.Errorf("it kept %d characters", n)
		}
	})
}

func TestTheLongestAwayOfTooManyRobotsIsForgotten(t *testing.T) {
	withRelay(t, func(t *testing.T, r *relay) {
		r.stop()
		var writers errgroup.Group
		writers.SetLimit(1000)
		for i := range roster.MaxAway + 1 {
			id := fmt.Sprintf("%05d", i)
			seen := &store.Sighting{ID: id, Name: id, Conversation: agent.Conversation(id), LastSeen: time.Now().Add(-time.Duration(i) * time.Second)}
			writers.Go(func() error {
				return r.store.ChangeSighting(t.Context(), id, func(*store.Sighting) *store.Sighting { return seen })
			})
		}
		must(t, writers.Wait())
		r.start(day)
		time.Sleep(time.Minute + time.Second)
		admin := r.operator("root", auth.RoleAdmin)
		admin.expect(200, "GET", fmt.Sprint("/api/robots/", roster.MaxAway-1), "")
		admin.expect(404, "GET", fmt.Sprint("/api/robots/", roster.MaxAway), "")
	})
}

func TestABodyThatStallsIsRefused(t *testing.T) {
	withRelay(t, func(t *testing.T, r *relay) {
		conn, err := r.listener.Dial(t.Context(), "", "")
		must(t, err)
		defer conn.Close()
		start := time.Now()
		_, err = io.WriteString(conn, "POST /api/session HTTP/1.1\r\nHost: localhost\r\nContent-Length: 2\r\n\r\n{")
		must(t, err)
		if answer, _ := io.ReadAll(conn); !strings.Contains(string(answer), "timeout") || time.Since(start).Truncate(time.Second) != 30*time.Second {
			t.Errorf("after %v it got %q", time.Since(start), answer)
		}
	})
}
