package store

import (
	"hash/maphash"
	"sync"
)

// keyLocks is a lock for each key, shared with a few others.
type keyLocks [256]sync.Mutex

var lockSeed = maphash.MakeSeed()

func (l *keyLocks) lock(key string) (unlock func()) {
	mu := &l[maphash.String(lockSeed, key)%uint64(len(l))]
	mu.Lock()
	return mu.Unlock
}
