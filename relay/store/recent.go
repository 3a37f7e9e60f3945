package store

import (
	"sync"
	"time"
)

// Limits on the histories that are kept at hand for an outage.
const (
	maxRecentBytes      = 32 << 20
	maxRecentBytesOfOne = 256 << 10
	recentOverhead      = 64 // what a turn or a history costs beside its text
)

// recentTurns remembers the ends of the histories that were last used, so that a
// conversation keeps its thread when Redis goes. When the newer half is full, the
// older is forgotten.
type recentTurns struct {
	expiry Expiry

	mu           sync.Mutex
	newer, older map[string]remembered
	newerBytes   int
}

type remembered struct {
	turns [][]byte // newest first
	bytes int
	at    time.Time
}

func (r *recentTurns) get(key string) [][]byte {
	r.mu.Lock()
	defer r.mu.Unlock()
	found, ok := r.newer[key]
	if !ok {
		found = r.older[key]
	}
	if ttl := r.expiry.of(key); ttl > 0 && time.Since(found.at) > ttl {
		return nil
	}
	return found.turns
}

func (r *recentTurns) add(key string, turn []byte) { r.set(key, append([][]byte{turn}, r.get(key)...)) }

func (r *recentTurns) set(key string, turns [][]byte) {
	kept := remembered{turns: make([][]byte, 0, len(turns)), bytes: len(key) + recentOverhead, at: time.Now()}
	for _, turn := range turns {
		if kept.bytes+len(turn) > maxRecentBytesOfOne {
			break
		}
		kept.turns, kept.bytes = append(kept.turns, turn), kept.bytes+len(turn)+recentOverhead
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.newer == nil || r.newerBytes > maxRecentBytes/2 {
		r.newer, r.older, r.newerBytes = map[string]remembered{}, r.newer, 0
	}
	r.newerBytes += kept.bytes - r.newer[key].bytes
	r.newer[key] = kept
}

func (r *recentTurns) drop(key string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.newerBytes -= r.newer[key].bytes
	delete(r.newer, key)
	delete(r.older, key)
}
