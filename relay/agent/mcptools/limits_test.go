package mcptools_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/internal/settings"
	"github.com/reachylink/reachy-link/relay/config"
)

func TestAServerThatOffersTooMuch(t *testing.T) {
	s := library()
	offer(s, "poster", func(context.Context, query) []mcp.Content {
		return []mcp.Content{&mcp.ImageContent{MIMEType: "image/png", Data: make([]byte, 4<<20+1)}}
	})
	s.AddTool(&mcp.Tool{Name: "wordy", InputSchema: map[string]any{"type": "object", "description": strings.Repeat("x", 32<<10)}}, nil)
	url := rig.Serve(t, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s }, nil))
	c := connect(t, config.MCPServer{URL: settings.Secret(url)})
	c.awaitLog("its schema has more than 32768 bytes")
	c.expect(c.call("lib__poster", `{}`), false, "left out")

	for i := range 512 {
		s.AddTool(&mcp.Tool{Name: fmt.Sprint("t", i), InputSchema: map[string]any{"type": "object"}}, nil)
	}
	c.awaitLog("more than 512 tools")
}

func TestAnEndlessAnswerIsCutOff(t *testing.T) {
	url := rig.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		for range 32 {
			_, _ = io.WriteString(w, strings.Repeat(" ", 1<<20))
		}
	}))
	connect(t, config.MCPServer{URL: settings.Secret(url)}).awaitLog("too large")
}
