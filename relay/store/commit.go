package store

import (
	"cmp"
	"sync"

	"go.etcd.io/bbolt"
)

// writers is how many goroutines do a large job, so as to share their commits.
const writers = 64

// A committer puts all the writes that arrive during one commit into the next.
// A lone write pays for one sync and waits for nothing, and a crowd shares it.
// bbolt's own Batch would delay the lone write by its timer.
type committer struct {
	db *bbolt.DB

	mu      sync.Mutex
	waiting []*write
	running bool
}

// A write that fails must do so before it changes the bucket, since the others
// in its commit go ahead.
type write struct {
	table Table
	// Either may be nil. A commit prunes its logs last: a page that is emptied stays in the
	// tree until then, and a cursor that steps back onto it finds nothing, or never returns.
	apply, prune func(bucket) error

	bucket bucket
	err    error
	done   chan struct{}
}

func (c *committer) write(w *write) error {
	w.done = make(chan struct{})
	c.mu.Lock()
	c.waiting = append(c.waiting, w)
	if !c.running {
		c.running = true
		go c.run()
	}
	c.mu.Unlock()
	<-w.done
	return w.err
}

func (c *committer) run() {
	for batch := c.take(); batch != nil; batch = c.take() {
		err := guarded(func() error { return c.commit(batch) })
		for _, w := range batch {
			w.err = cmp.Or(w.err, err)
			close(w.done)
		}
	}
}

func (c *committer) commit(batch []*write) error {
	err := c.db.Update(func(tx *bbolt.Tx) error {
		for _, w := range batch {
			name := []byte(w.table)
			b, err := tx.CreateBucketIfNotExists(name)
			if err != nil {
				return err
			}
			if w.bucket = (bucket{b, name}); w.apply != nil {
				w.err = w.apply(w.bucket)
			}
		}
		for _, w := range batch {
			if w.prune != nil && w.err == nil {
				w.err = w.prune(w.bucket)
			}
		}
		return nil
	})
	if err != nil {
		return unwritable("the store", err)
	}
	return nil
}

func (c *committer) take() []*write {
	c.mu.Lock()
	defer c.mu.Unlock()
	batch := c.waiting
	c.waiting, c.running = nil, batch != nil
	return batch
}
