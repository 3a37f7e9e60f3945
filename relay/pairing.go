package relay

import (
	"cmp"
	"context"

	"github.com/reachylink/reachy-link/relay/store"
)

// Pairings are a channel's waiting requests and its approvals.
type Pairings struct {
	Waiting  []store.Pairing `json:"waiting"`
	Approved []store.Pairing `json:"approved"`
}

// A PairingChange names a code or a sender on a channel.
type PairingChange struct{ Channel, Subject string }

// ListPairings takes a channel's name.
var ListPairings = Operation[string, Pairings]{
	"pairing/list",
	func(ctx context.Context, s *store.Store, channel string) (Pairings, error) {
		waiting, err := s.PairingRequests(ctx, channel)
		approved, err2 := s.Approvals(ctx, channel)
		return Pairings{waiting, approved}, cmp.Or(err, err2)
	},
}

// ApprovePairing takes a code, and returns the sender that it let in.
var ApprovePairing = Operation[PairingChange, string]{
	"pairing/approve",
	func(ctx context.Context, s *store.Store, change PairingChange) (string, error) {
		sender, err := s.ApprovePairing(ctx, change.Channel, change.Subject)
		return sender, audited(s, err, "approve_pairing", change.Channel+", "+sender)
	},
}

// RevokePairing takes a sender.
var RevokePairing = Operation[PairingChange, struct{}]{
	"pairing/revoke",
	func(ctx context.Context, s *store.Store, change PairingChange) (struct{}, error) {
		return struct{}{}, audited(s, s.RevokeApproval(ctx, change.Channel, change.Subject), "revoke_pairing", change.Channel+", "+change.Subject)
	},
}

// Approvals are senders on a channel.
type Approvals struct {
	Channel string
	Senders []string
}

// ImportApprovals lets in senders that were approved elsewhere.
var ImportApprovals = Operation[Approvals, struct{}]{
	"pairing/import",
	func(ctx context.Context, s *store.Store, approvals Approvals) (_ struct{}, err error) {
		for _, sender := range approvals.Senders {
			if err = s.Approve(ctx, approvals.Channel, sender); err != nil {
				break
			}
		}
		return struct{}{}, audited(s, err, "import_approvals", approvals.Channel)
	},
}
