//go:build soak

package soak

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/reachylink/reachy-link/e2e/rig"
)

// An entry is what a client saw of one message.
type entry struct {
	client   *client
	verb     string
	finished bool // its reply came whole
	promised bool // and said that more would follow
	told     int  // how often that did
}

// A ledger holds what the relay has acknowledged to the clients.
type ledger struct {
	mu           sync.Mutex
	entries      map[string]*entry // by tag
	cuts, stalls int
	strays       []string
}

func newLedger() *ledger { return &ledger{entries: map[string]*entry{}} }

// open returns the text of a new message.
func (l *ledger) open(c *client, verb string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	tag := fmt.Sprintf("#%d#", len(l.entries))
	l.entries[tag] = &entry{client: c, verb: verb}
	return verb + " " + tag
}

// heard takes a whole reply, or one that came unasked.
func (l *ledger) heard(c *client, text string, unasked bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch e := l.entries[tagPattern.FindString(text)]; {
	case e == nil || e.client != c:
		l.strays = append(l.strays, fmt.Sprintf("%s got %.80q", c.name, text))
	case unasked:
		e.told++
	default:
		e.finished, e.promised = true, strings.Contains(text, promised)
	}
}

func (l *ledger) count(mishaps *int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	*mishaps++
}

// where returns copies of the entries that match, by tag.
func (l *ledger) where(match func(entry) bool) map[string]entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	found := map[string]entry{}
	for tag, e := range l.entries {
		if match(*e) {
			found[tag] = *e
		}
	}
	return found
}

func finished(e entry) bool { return e.finished }
func owed(e entry) bool     { return e.promised && e.told == 0 }

// awaitPromises waits for every reminder and task's result that a reply promised.
func (l *ledger) awaitPromises(t *testing.T) {
	for limit := time.Now().Add(longestStall + rig.Patience); len(l.where(owed)) > 0 && time.Now().Before(limit); {
		time.Sleep(time.Second)
	}
	complain(t, "reminders and results were promised and never came", l.where(owed))
}

// check also fails a run in which too little happened to prove anything.
func (l *ledger) check(t *testing.T) {
	if len(l.strays) > 0 {
		t.Errorf("%d replies were not to their client's messages; %s", len(l.strays), l.strays[0])
	}
	if n := len(l.where(finished)); n < len(l.entries)/2 {
		t.Errorf("only %d of %d turns finished", n, len(l.entries))
	}
	for _, verb := range []string{remind, research} {
		if l.kept(verb) == 0 {
			t.Errorf("no %q was both promised and told", verb)
		}
	}
}

func (l *ledger) kept(verb string) int {
	return len(l.where(func(e entry) bool { return e.verb == verb && e.promised && e.told > 0 }))
}

// String is for when the clients have left.
func (l *ledger) String() string {
	return fmt.Sprintf("%d messages, %d finished turns, %d reminders and %d results as promised (%d told again), %d cut links, %d stalled readers",
		len(l.entries), len(l.where(finished)), l.kept(remind), l.kept(research), len(l.where(func(e entry) bool { return e.told > 1 })), l.cuts, l.stalls)
}

func complain(t *testing.T, what string, lost map[string]entry) {
	t.Helper()
	if len(lost) > 0 {
		tag := slices.Min(slices.Collect(maps.Keys(lost)))
		t.Errorf("%d %s, such as %s's %q", len(lost), what, lost[tag].client.name, lost[tag].verb+" "+tag)
	}
}
