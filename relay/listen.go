package relay

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/charmbracelet/log"
	"golang.org/x/sync/errgroup"
)

// Limits on a connection until it is upgraded or answered.
const (
	headerTimeout  = 10 * time.Second
	requestTimeout = 2 * time.Minute // to send it all; the answer may take longer
	idleTimeout    = time.Minute
	maxHeaderBytes = 32 << 10
)

// A door is a handler and the address where it listens.
type door struct {
	name    string // who comes in here
	address string
	url     string // for the log
	setting string // moves it to another port
	handler http.Handler
	// hangUp closes the WebSockets, which the HTTP server knows nothing of.
	hangUp func()

	// path is its place on the public port, unless private says why it has none.
	path, private string
	tls           *tls.Config // nil for plain HTTP
	// beside, if set, runs for as long as the port is open.
	beside func(context.Context) error
}

// serve listens until ctx ends. It hangs up only after runsEnded is closed, so
// that clients get the last frame of their runs first.
func (d door) serve(ctx context.Context, network Network, runsEnded <-chan struct{}, logger *log.Logger) error {
	// Heartbeats find dead peers, so TCP's own probes would only add cost.
	listener, err := network.listen(d.address, func(address string) (net.Listener, error) {
		return (&net.ListenConfig{KeepAlive: -1}).Listen(context.WithoutCancel(ctx), "tcp", address)
	})
	if errors.Is(err, os.ErrPermission) {
		return fmt.Errorf("%w; a port below 1024 needs CAP_NET_BIND_SERVICE, which the systemd unit gives, or change %s", err, d.setting)
	} else if err != nil {
		return fmt.Errorf("%w; stop the program that has the port, or change %s", err, d.setting)
	}
	if d.tls != nil {
		listener = tls.NewListener(listener, d.tls)
	}
	logger.Info("Listening for "+d.name, "url", d.url)
	server := &http.Server{
		Handler:           d.handler,
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       requestTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		ConnState:         newLobby(lobbyPlaces).follow,
		ErrorLog:          logger.StandardLog(log.StandardLogOptions{ForceLevel: log.DebugLevel}),
	}
	group, ctx := errgroup.WithContext(ctx)
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if d.beside != nil {
		group.Go(func() error { return d.beside(ctx) })
	}
	group.Go(func() error { return server.Serve(listener) })
	if err := group.Wait(); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	<-runsEnded
	d.hangUp()
	return nil
}
