package api

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/gorilla/websocket"

	"github.com/reachylink/reachy-link/internal/socket"
	"github.com/reachylink/reachy-link/protocol"
)

// A Client calls the API.
type Client struct {
	URL       string // of the console, without a final slash
	Token     string
	Transport *http.Transport
}

func (c *Client) header() http.Header {
	return http.Header{"Authorization": {"Bearer " + c.Token}, "Content-Type": {"application/json"}}
}

// Do sends in, unless it is nil, and reads the answer into out. A refusal is an [Error].
func (c *Client) Do(ctx context.Context, method, path string, in, out any) error {
	var body bytes.Buffer
	if in != nil {
		if err := json.NewEncoder(&body).Encode(in); err != nil {
			return err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.URL+path, &body)
	if err != nil {
		return err
	}
	request.Header = c.header()
	response, err := c.Transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		refusal := Error{response.StatusCode, fmt.Sprintf("%s answered %s", c.URL, response.Status)}
		_ = json.NewDecoder(response.Body).Decode(&refusal) // a proxy's refusal is no JSON
		return refusal
	}
	if err := json.NewDecoder(response.Body).Decode(out); err != nil {
		return fmt.Errorf("%s did not answer as a relay's console does: %w", c.URL, err)
	}
	return nil
}

// Follow calls each with the messages of a feed, until ctx or the feed ends.
func (c *Client) Follow(ctx context.Context, path string, each func(message []byte)) error {
	dialer := websocket.Dialer{NetDialContext: c.Transport.DialContext, Proxy: c.Transport.Proxy, TLSClientConfig: c.Transport.TLSClientConfig}
	limits := feedLimits
	limits.Frame = 4 * protocol.MaxFrameBytes
	conn, err := socket.Dial(ctx, dialer, "ws"+strings.TrimPrefix(c.URL, "http")+path, c.header(), limits)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { conn.Close(websocket.CloseNormalClosure, "") })()
	if err := conn.Serve(func(data []byte, _ bool) { each(data) }); ctx.Err() == nil {
		return fmt.Errorf("the feed ended: %w", err)
	}
	return nil
}
