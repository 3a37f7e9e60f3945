package mcptools

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/charmbracelet/log"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reachylink/reachy-link/e2e/rig"
)

func TestASilentServerIsGivenAMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		silent := mcp.NewServer(&mcp.Implementation{Name: "silent"}, nil)
		silent.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
			return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
				if strings.HasPrefix(method, "tools/") {
					<-ctx.Done()
				}
				return next(ctx, method, request)
			}
		})
		ours, theirs := mcp.NewInMemoryTransports()
		go func() { _ = silent.Run(t.Context(), theirs) }()
		conn, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), ours, nil)
		rig.Check(t, err)
		defer conn.Close()
		s := &session{ClientSession: conn, server: &server{log: log.New(io.Discard)}}
		s.settings.Defaults()

		start := time.Now()
		if result := (Tool{session: s}).Call(t.Context(), []byte("{}")); !strings.Contains(result.Text, "in time") || time.Since(start) != time.Minute {
			t.Errorf("after %v a call gave %+v", time.Since(start), result)
		}
		start = time.Now()
		if _, err := s.list(t.Context()); err == nil || time.Since(start) != time.Minute {
			t.Errorf("after %v the list gave %v", time.Since(start), err)
		}
	})
}

type silentNetwork struct{}

func (silentNetwork) RoundTrip(r *http.Request) (*http.Response, error) {
	select {
	case <-r.Context().Done():
	case <-time.After(time.Hour):
	}
	return nil, io.ErrUnexpectedEOF
}

func TestAServerThatNeverGreetsIsGivenAMinute(t *testing.T) {
	defer func(usual http.RoundTripper) { http.DefaultTransport = usual }(http.DefaultTransport)
	http.DefaultTransport = silentNetwork{}
	synctest.Test(t, func(t *testing.T) {
		s := &server{log: log.New(io.Discard)}
		s.settings.Defaults()
		s.settings.URL = "http://127.0.0.1"
		start := time.Now()
		// The SDK's notice of cancellation races with its close, and has five seconds if it wins.
		err := s.serve(t.Context())
		if took := time.Since(start); err == nil || took < time.Minute || took > time.Minute+5*time.Second {
			t.Errorf("after %v it gave %v", took, err)
		}
	})
}
