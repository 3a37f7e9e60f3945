package mcptools

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/charmbracelet/log"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reachylink/reachy-link/internal/backoff"
	"github.com/reachylink/reachy-link/internal/nudge"
	"github.com/reachylink/reachy-link/internal/settings"
	"github.com/reachylink/reachy-link/internal/version"
	"github.com/reachylink/reachy-link/relay/config"
)

// inherited is all that a server's program gets of the relay's environment,
// which holds the relay's tokens.
var inherited = []string{"PATH", "HOME", "USER", "LANG", "TZ", "TMPDIR"}

type server struct {
	name     string
	settings config.MCPServer
	log      *log.Logger

	tools     atomic.Pointer[[]Tool] // nil while it is down
	tried     chan struct{}          // closed once the first connection has worked or failed
	markTried sync.Once
	lastWords atomic.Pointer[string] // what its program last wrote to standard error
}

// A session is one connection to a server.
type session struct {
	*mcp.ClientSession
	*server
	doubts chan struct{}
}

// doubt has the tools listed again, which also shows whether the server is still there.
func (s *session) doubt() { nudge.Send(s.doubts) }

func (s *server) publish(tools *[]Tool) {
	s.tools.Store(tools)
	s.markTried.Do(func() { close(s.tried) })
}

func (s *server) keep(ctx context.Context) {
	waits := backoff.Backoff{Min: 500 * time.Millisecond, Max: time.Minute}
	for {
		started := time.Now()
		err := s.serve(ctx)
		if s.publish(nil); ctx.Err() != nil {
			return
		}
		if words := s.lastWords.Swap(nil); words != nil {
			err = fmt.Errorf("%w; it last wrote: %.500s", err, *words)
		}
		s.log.Warn("The MCP server is down, and its tools are left out until it is back", "err", s.discreet(err))
		if time.Since(started) > waits.Max {
			waits.Reset()
		}
		if waits.Wait(ctx) != nil {
			return
		}
	}
}

// serve connects, and keeps the tools current until the connection fails.
func (s *server) serve(ctx context.Context) (err error) {
	current := &session{server: s, doubts: make(chan struct{}, 1)}
	client := mcp.NewClient(&mcp.Implementation{Name: "reachy-relay", Version: version.String()}, &mcp.ClientOptions{
		Capabilities:           &mcp.ClientCapabilities{},
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { current.doubt() },
	})
	connecting, cancel := context.WithTimeout(ctx, s.settings.Timeout.Duration())
	defer cancel()
	if current.ClientSession, err = client.Connect(connecting, s.transport(), nil); err != nil {
		return err
	}
	defer current.Close()
	ended := make(chan error, 1)
	go func() { ended <- current.Wait() }()
	for {
		tools, err := current.list(ctx)
		if err != nil {
			return err
		}
		s.publish(&tools)
		select {
		case <-current.doubts:
		case err := <-ended:
			return errors.Join(errors.New("it closed the connection"), err)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (s *session) list(ctx context.Context) (tools []Tool, _ error) {
	ctx, cancel := context.WithTimeout(ctx, s.settings.Timeout.Duration())
	defer cancel()
	all, err := s.gather(ctx)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, listed := range all {
		switch tool, err := s.adapt(listed); {
		case err != nil:
			s.log.Warn("An MCP tool is left out", "tool", tool.Name, "err", err)
		case slices.Contains(names, tool.Name):
			s.log.Warn("An MCP tool is left out, as another has its name", "tool", tool.Name)
		default:
			tools, names = append(tools, tool), append(names, tool.Name)
		}
	}
	s.log.Info("The MCP server is connected; a tool is offered where the tools list allows it", "tools", strings.Join(names, " "))
	return tools, nil
}

// gather reads every page of the server's tools.
func (s *session) gather(ctx context.Context) (all []*mcp.Tool, _ error) {
	var cursor string
	for range maxTools {
		page, err := s.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
		if err != nil {
			return nil, fmt.Errorf("list its tools: %w", err)
		}
		if all = append(all, page.Tools...); len(all) > maxTools {
			return nil, fmt.Errorf("it has more than %d tools", maxTools)
		}
		if cursor = page.NextCursor; cursor == "" {
			return all, nil
		}
	}
	return nil, fmt.Errorf("its list of tools has more than %d pages", maxTools)
}

func (s *server) transport() mcp.Transport {
	if s.settings.URL != "" {
		return &mcp.StreamableClientTransport{Endpoint: string(s.settings.URL), HTTPClient: &http.Client{Transport: s}, MaxRetries: -1}
	}
	command := exec.Command(s.settings.Command, s.settings.Args...)
	command.Env = []string{}
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			command.Env = append(command.Env, name+"="+value)
		}
	}
	for name, value := range s.settings.Env {
		command.Env = append(command.Env, name+"="+string(value))
	}
	command.Stderr = chatter{s}
	command.WaitDelay = time.Second // a child of its own may hold that pipe open
	return &program{CommandTransport: &mcp.CommandTransport{Command: command, TerminateDuration: time.Second}}
}

// RoundTrip adds the server's headers, and limits its answer. The SDK follows no redirect to another origin.
func (s *server) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	for name, value := range s.settings.Headers {
		request.Header.Set(name, string(value))
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK || !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		// The SDK limits each event of a stream, and would read any other answer whole.
		response.Body = http.MaxBytesReader(nil, response.Body, mcp.DefaultMaxEventSize)
	}
	response.Body = &answer{ReadCloser: response.Body}
	return response, nil
}

// chatter logs what a server's program writes to standard error.
type chatter struct{ *server }

func (c chatter) Write(text []byte) (int, error) {
	words := strings.TrimSpace(c.discreet(text))
	c.lastWords.Store(&words)
	c.log.Debug("The MCP server wrote", "text", words)
	return len(text), nil
}

// discreet returns an error or a text without the server's secrets.
func (s *server) discreet(value any) string {
	secrets := slices.AppendSeq([]settings.Secret{s.settings.URL}, maps.Values(s.settings.Env))
	for _, header := range s.settings.Headers {
		// A complaint may quote a key without its "Bearer ".
		secrets = append(secrets, header[strings.LastIndexByte(string(header), ' ')+1:])
	}
	return settings.Redact(fmt.Sprintf("%s", value), secrets...)
}
