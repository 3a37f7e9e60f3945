package heap

import (
	"slices"
	"testing"
)

func TestMemoryGoesBackOnceAfterARushAndRarelyWhileIdle(t *testing.T) {
	const rush, trickle, heap = 50 << 20, 100 << 10, 64 << 20
	var tally tally
	var allocated uint64
	var freedAt []int
	for second := range 100 {
		if allocated += trickle; second < 10 {
			allocated += rush
		}
		if tally.due(allocated, heap) {
			freedAt = append(freedAt, second)
		}
	}
	if want := []int{10, 72}; !slices.Equal(freedAt, want) {
		t.Errorf("freed at %v s, want %v", freedAt, want)
	}
}
