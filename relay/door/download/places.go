package download

import (
	"net/netip"
	"slices"
	"sync"
)

// places bound the downloads that run at a time, and share them fairly: one network may
// use all that nobody else wants, as a classroom does, but cannot keep another out.
type places struct {
	size int

	mu    sync.Mutex
	taken []*place // the oldest first
}

type place struct {
	holder netip.Prefix
	evict  func()
}

// network is who has a peer's address. A site may have a whole /48 of IPv6.
func network(peer string) netip.Prefix {
	address, _ := netip.ParseAddrPort(peer) // all that have none count as one
	host := address.Addr().Unmap().WithZone("")
	return netip.PrefixFrom(host, min(host.BitLen(), 48)).Masked()
}

// take finds a place for peer, if need be at the cost of the network that has most. Evict must
// end the download at once, and is never called after leave.
func (p *places) take(peer string, evict func()) (leave func(), ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	mine := &place{network(peer), evict}
	if len(p.taken) == p.size {
		held := map[netip.Prefix]int{}
		for _, other := range p.taken {
			held[other.holder]++
		}
		greediest := slices.MaxFunc(p.taken, func(a, b *place) int { return held[a.holder] - held[b.holder] })
		if held[greediest.holder] <= held[mine.holder]+1 {
			return nil, false
		}
		greediest.evict()
		p.free(greediest)
	}
	p.taken = append(p.taken, mine)
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.free(mine)
	}, true
}

func (p *places) free(gone *place) {
	p.taken = slices.DeleteFunc(p.taken, func(other *place) bool { return other == gone })
}
