package relay

import (
	"context"
	"errors"
	"net/http"

	"github.com/charmbracelet/log"

	"github.com/reachylink/reachy-link/internal/control"
	"github.com/reachylink/reachy-link/relay/audit"
	"github.com/reachylink/reachy-link/relay/auth"
	"github.com/reachylink/reachy-link/relay/config"
	"github.com/reachylink/reachy-link/relay/door/api"
	"github.com/reachylink/reachy-link/relay/store"
)

// An Operation is something that a command does to the store, whether or not
// the relay is running.
type Operation[Request, Response any] struct {
	method control.Method[Request, Response]
	do     func(context.Context, *store.Store, Request) (Response, error)
}

// Run asks the running relay to do it or, if there is none, opens the store itself.
func (o Operation[Request, Response]) Run(ctx context.Context, storage config.Storage, request Request) (Response, error) {
	response, err := o.method.Call(ctx, storage.Path(controlFile), request)
	if !errors.Is(err, control.ErrNotRunning) {
		return response, err
	}
	s, err := openStore(storage, log.Default())
	if err != nil {
		return response, err
	}
	response, err = o.do(ctx, s, request)
	return response, errors.Join(err, s.Close())
}

func (o Operation[Request, Response]) handle(mux *http.ServeMux, s *store.Store) {
	o.method.Handle(mux, func(ctx context.Context, request Request) (Response, error) { return o.do(ctx, s, request) })
}

// audited records an operation under the same name as the API does, if it worked, and returns err.
func audited(s *store.Store, err error, action, detail string) error {
	if err == nil {
		(&audit.Log{Store: s, Log: log.Default()}).Record(auth.Caller{Account: auth.Account{Name: api.LocalOperator}}, action, "", detail)
	}
	return err
}
