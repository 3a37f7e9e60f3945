package relay

import (
	"context"
	"path/filepath"

	"github.com/reachylink/reachy-link/internal/control"
	"github.com/reachylink/reachy-link/relay/auth"
	"github.com/reachylink/reachy-link/relay/door/api"
	"github.com/reachylink/reachy-link/relay/store"
)

// AddOperator returns the new account's token.
var AddOperator = Operation[auth.Account, string]{
	"operators/add",
	func(ctx context.Context, s *store.Store, account auth.Account) (string, error) {
		token, err := auth.Operators{Store: s}.Add(ctx, account)
		return token, audited(s, err, "add_operator", account.Name+", "+string(account.Role))
	},
}

// ListOperators returns the accounts.
var ListOperators = Operation[struct{}, []auth.Account]{
	"operators/list",
	func(ctx context.Context, s *store.Store, _ struct{}) ([]auth.Account, error) {
		return auth.Operators{Store: s}.List(ctx)
	},
}

// RevokeOperator takes a name.
var RevokeOperator = Operation[string, struct{}]{
	"operators/revoke",
	func(ctx context.Context, s *store.Store, name string) (struct{}, error) {
		return struct{}{}, audited(s, auth.Operators{Store: s}.Revoke(ctx, name), "revoke_operator", name)
	},
}

// LinkOperator takes a name, and returns the secret of a one-time link. It makes
// the first admin if that is who is named and there is none.
var LinkOperator = Operation[string, string]{
	"operators/link",
	func(ctx context.Context, s *store.Store, name string) (string, error) {
		operators := auth.Operators{Store: s}
		if name == auth.FirstAdmin {
			if link, err := operators.FirstLink(ctx); link != "" || err != nil {
				return link, audited(s, err, "make_link", name)
			}
		}
		link, err := operators.NewLink(ctx, name)
		return link, audited(s, err, "make_link", name)
	},
}

// LocalAPI returns a client of the relay that runs in a state folder.
func LocalAPI(stateDir string) *api.Client {
	return &api.Client{URL: "http://relay", Transport: control.Transport(filepath.Join(stateDir, controlFile))}
}
