package cluster

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/reachylink/reachy-link/internal/nudge"
)

// maxUnread is how many of a topic's messages may wait. More count as missed.
const maxUnread = 4096

// A Topic is news for all the other nodes. Its name has no spaces.
//
// On the wire a message is the sender, the name and the JSON, with spaces between.
// An empty name says that the leases have changed.
type Topic[T any] string

// Tell sends a message. If that fails, [Node.Changed] makes up for it.
func (t Topic[T]) Tell(n *Node, message T) {
	if n == nil {
		return
	}
	data, err := json.Marshal(message)
	if err != nil || n.view.Load().cutOff || n.client.Publish(context.Background(), n.prefix+"all", n.id+" "+string(t)+" "+string(data)).Err() != nil {
		n.missed.Store(true)
	}
}

// Hear has do called with the others' messages, one at a time and each node's in order.
func (t Topic[T]) Hear(n *Node, do func(from string, message T)) {
	if n == nil {
		return
	}
	n.topics[string(t)] = &subscription{unread: make(chan broadcast, maxUnread), take: func(b broadcast) {
		var message T
		if err := json.Unmarshal([]byte(b.data), &message); err != nil {
			n.log.Warn("Another relay's message cannot be read; run the same version on all", "topic", t, "err", err)
			return
		}
		do(b.from, message)
	}}
}

type broadcast struct{ from, data string }

type subscription struct {
	unread chan broadcast
	take   func(broadcast)
}

func (s *subscription) run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case b := <-s.unread:
			s.take(b)
		}
	}
}

func (n *Node) onBroadcast(payload string) {
	from, rest, _ := strings.Cut(payload, " ")
	name, data, _ := strings.Cut(rest, " ")
	switch s := n.topics[name]; {
	case from == n.id:
	case name == "":
		nudge.Send(n.hurry)
	case s != nil:
		select {
		case s.unread <- broadcast{from, data}:
		default:
			n.missed.Store(true)
		}
	}
}
