// Package steward puts a venue's settings into effect on the relay. The [Library]
// keeps them up to date, and the [Steward] stands between robots and the runtime.
package steward

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/charmbracelet/log"

	"github.com/reachylink/reachy-link/internal/nudge"
	"github.com/reachylink/reachy-link/relay/cluster"
	"github.com/reachylink/reachy-link/relay/config"
	"github.com/reachylink/reachy-link/relay/roster"
	"github.com/reachylink/reachy-link/relay/store"
	"github.com/reachylink/reachy-link/relay/venue"
)

const (
	// MaxSheetBytes is the limit on all that is set in the console.
	MaxSheetBytes = 4 << 20
	// lookEvery is how often the file is looked at. It is read when two looks agree, so as not to catch it half written.
	lookEvery = time.Second

	sheetChanged cluster.Topic[struct{}] = "venue"
)

// A Library holds the present [venue.Book].
type Library struct {
	cfg   *config.Config
	store *store.Store
	node  *cluster.Node
	log   *log.Logger

	book        atomic.Pointer[venue.Book]
	fileProblem atomic.Pointer[string]
	stale       atomic.Bool // the store could not be read when it had changed
	changed     chan struct{}
	reading     sync.Mutex // held from reading a sheet until the book has it
}

// OpenLibrary reads the console's settings. It comes before node runs.
func OpenLibrary(ctx context.Context, cfg *config.Config, s *store.Store, node *cluster.Node, logger *log.Logger) (*Library, error) {
	console, err := s.Sheet(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the robots' settings: %w", err)
	}
	l := &Library{cfg: cfg, store: s, node: node, log: logger, changed: make(chan struct{}, 1)}
	l.book.Store(venue.NewBook(cfg.Channel(), cfg.Relay.Venue, console))
	l.fileProblem.Store(new(""))
	// The console's own faults are only shown, since it takes a running relay to mend them.
	if err := l.Book().NewFaults(venue.NewBook(cfg.Channel(), venue.Sheet{}, console)); err != nil {
		return nil, fmt.Errorf("relay.venue: %w", err)
	}
	for _, problem := range l.Problems() {
		logger.Warn("The robots' settings have a fault", "why", problem)
	}
	sheetChanged.Hear(node, func(string, struct{}) { l.reread(context.Background()) })
	return l, nil
}

// Book returns the settings as they are now.
func (l *Library) Book() *venue.Book { return l.book.Load() }

// Problems says what an operator should mend.
func (l *Library) Problems() (problems []string) {
	if problem := *l.fileProblem.Load(); problem != "" {
		problems = append(problems, "The file's last change is not in effect. "+problem)
	}
	for _, fault := range l.Book().Check() {
		problems = append(problems, fault.Error())
	}
	return problems
}

// Change edits the console's sheet, for every relay. Edit may be called more than once.
func (l *Library) Change(ctx context.Context, edit func(venue.Channel, *venue.Sheet) error) error {
	now := l.Book()
	err := l.store.ChangeSheet(ctx, func(sheet *venue.Sheet) error {
		before := venue.NewBook(now.Channel, now.File, sheet.Clone())
		err := edit(now.Channel, sheet)
		if err == nil {
			err = venue.NewBook(now.Channel, now.File, *sheet).NewFaults(before)
		}
		if data, _ := json.Marshal(sheet); len(data) > MaxSheetBytes { // its values came from JSON
			err = fmt.Errorf("the settings and personas would pass their limit of %d MiB", MaxSheetBytes>>20)
		}
		if err != nil {
			return fmt.Errorf("%w: %w", roster.ErrInvalid, err)
		}
		return nil
	})
	if err == nil {
		l.reread(context.WithoutCancel(ctx))
		sheetChanged.Tell(l.node, struct{}{})
	}
	return err
}

func (l *Library) reread(ctx context.Context) {
	l.reading.Lock()
	defer l.reading.Unlock()
	console, err := l.store.Sheet(ctx)
	l.stale.Store(err != nil)
	if now := l.Book(); err == nil && !reflect.DeepEqual(console, now.Console) {
		l.book.Store(venue.NewBook(now.Channel, now.File, console))
		l.Nudge()
	}
}

// Nudge says that some robot's settings may have changed. It does not wait.
func (l *Library) Nudge() { nudge.Send(l.changed) }

// Run follows the file and the other relays until ctx ends, and calls apply after each change.
func (l *Library) Run(ctx context.Context, apply func()) {
	var seen, read stamp // so the file is read once more, in case it changed while the relay started
	missed := l.node.Changed()
	l.reread(ctx)
	for tick := time.Tick(lookEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-l.changed:
			apply()
		case <-missed:
			missed = l.node.Changed()
			l.reread(ctx)
		case <-tick:
			if l.stale.Load() {
				l.reread(ctx)
			}
			now := stampOf(l.cfg.File)
			if now == seen && now != read {
				read = now
				l.rereadFile()
			}
			seen = now
		}
	}
}

// A stamp tells one state of a file from another.
type stamp struct{ size, modified int64 }

func stampOf(path string) stamp {
	if info, err := os.Stat(path); err == nil {
		return stamp{info.Size(), info.ModTime().UnixNano()}
	}
	return stamp{}
}

// rereadFile keeps what it had if the file has a fault, since no slip of an editor may lift a rule.
func (l *Library) rereadFile() {
	l.reading.Lock()
	defer l.reading.Unlock()
	now := l.Book()
	fresh, err := l.cfg.Reload()
	if info, _ := os.Stat(l.cfg.File); err == nil && info != nil && info.Size() == 0 {
		err = errors.New(l.cfg.File + " is empty")
	}
	var next *venue.Book
	if err == nil {
		next = venue.NewBook(now.Channel, fresh.Relay.Venue, now.Console)
		err = next.NewFaults(now)
	}
	if err != nil {
		l.fileProblem.Store(new(err.Error()))
		l.log.Error("The settings file has a fault, so the robots keep the settings that they had", "err", err)
		return
	}
	l.fileProblem.Store(new(""))
	if !reflect.DeepEqual(next.File, now.File) {
		l.book.Store(next)
		l.Nudge()
		l.log.Info("The file's new relay.venue is in effect")
	}
	if fresh.Relay.Venue = l.cfg.Relay.Venue; !reflect.DeepEqual(fresh.Relay, l.cfg.Relay) || !reflect.DeepEqual(fresh.Channels, l.cfg.Channels) {
		l.log.Warn("The file has changes outside relay.venue, which take a restart")
	}
}
