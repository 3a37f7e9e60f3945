// Package completion is a client of the streaming chat completions endpoint, as
// OpenAI defined it and as other servers really speak it.
package completion

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/reachylink/reachy-link/internal/backoff"
	"github.com/reachylink/reachy-link/internal/settings"
)

const (
	maxAttempts   = 4
	maxErrorBytes = 2 << 10
	dialTimeout   = 5 * time.Second
	// drainTimeout is how long a server has to end its response after [DONE],
	// which lets the connection be used again.
	drainTimeout = 50 * time.Millisecond
)

// Config says where the model is.
type Config struct {
	URL   string // the base address, such as http://127.0.0.1:11434/v1
	Token settings.Secret
	// Extra fields go into every request.
	Extra map[string]any
	// Silence is how long an answer may go without growing.
	Silence time.Duration
	// Dial replaces the network, if it is set.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// A Client asks one server. It is safe for concurrent use.
type Client struct {
	// There is no http.Client, so that no redirect carries a conversation elsewhere.
	transport *http.Transport
	template  *http.Request
	opening   []byte // of every body, up to the first field that varies
	secrets   []settings.Secret
	silence   time.Duration
}

// New returns a Client.
func New(config Config) (*Client, error) {
	base, err := url.Parse(config.URL)
	if err != nil {
		return nil, errors.New("the model's address is not a URL") // err would quote a password
	}
	base.Path = strings.TrimSuffix(strings.TrimRight(base.Path, "/"), "/chat/completions") + "/chat/completions"
	template := &http.Request{Method: http.MethodPost, URL: base, Header: http.Header{
		"Content-Type": {"application/json"}, "Accept": {"text/event-stream"}, "User-Agent": {"reachy-relay"},
	}}
	password, _ := base.User.Password()
	if config.Token != "" {
		template.Header.Set("Authorization", "Bearer "+string(config.Token))
	} else if base.User != nil {
		template.SetBasicAuth(base.User.Username(), password)
	}

	opening := []byte("{")
	if len(config.Extra) > 0 {
		if opening, err = json.Marshal(config.Extra); err != nil {
			return nil, fmt.Errorf("the extra request fields: %w", err)
		}
		opening[len(opening)-1] = ','
	}
	if config.Dial == nil {
		config.Dial = (&net.Dialer{Timeout: dialTimeout}).DialContext
	}
	return &Client{
		transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         config.Dial,
			TLSHandshakeTimeout: 2 * dialTimeout,
			ForceAttemptHTTP2:   true,
			// Without pings, every turn would queue on one dead HTTP/2 connection.
			HTTP2:               &http.HTTP2Config{SendPingTimeout: 15 * time.Second, PingTimeout: 10 * time.Second},
			DisableCompression:  true, // it would hold words back
			MaxIdleConnsPerHost: 1024,
			IdleConnTimeout:     90 * time.Second,
			WriteBufferSize:     32 << 10, // most requests in one write
			ReadBufferSize:      16 << 10,
		},
		template: template,
		opening:  append(opening, `"stream":true,`...),
		secrets:  []settings.Secret{config.Token, settings.Secret(password), settings.Secret(base.RawQuery)},
		silence:  config.Silence,
	}, nil
}

// Close closes the connections that are not in use.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// A Request asks for the model's next message.
type Request struct {
	Model    string
	Messages []Encoded // not empty
	Tools    []Offer
	// MustAnswer forbids further tool calls.
	MustAnswer bool
	// Patience is how long may be spent waiting to try again.
	Patience time.Duration
	// Say takes the text as it comes. If it is nil nobody is listening, so an
	// answer that breaks off may be started again.
	Say func(delta string)
}

func (c *Client) encode(r Request) []byte {
	size := len(c.opening) + len(r.Model) + 64
	for _, messages := range r.Messages {
		size += len(messages)
	}
	for _, tool := range r.Tools {
		size += len(tool)
	}
	b := field(append(make([]byte, 0, size), c.opening...), `"model":`, r.Model)
	b = append(b, `,"messages":[`...)
	for _, messages := range r.Messages {
		b = append(b, messages...)
	}
	b = closeList(b)
	if len(r.Tools) > 0 { // some servers refuse an empty list
		b = append(b, `,"tools":[`...)
		for _, tool := range r.Tools {
			b = append(b, tool...)
		}
		if b = closeList(b); r.MustAnswer {
			b = append(b, `,"tool_choice":"none"`...)
		}
	}
	return append(b, '}')
}

// Complete returns the model's answer. It tries again after a passing fault, but
// never once a word has been heard. With an error, which is ctx's or a
// [*FaultError], the message holds only the words that were.
func (c *Client) Complete(ctx context.Context, r Request) (Message, error) {
	body := c.encode(r)
	waits := backoff.Backoff{Min: 500 * time.Millisecond, Max: 4 * time.Second}
	for attempt := 1; ; attempt++ {
		answer := &assembler{say: r.Say}
		if r.Say == nil {
			answer.say = func(string) {}
		}
		err := c.attempt(ctx, body, answer)
		if err == nil {
			return answer.message(), nil
		}
		heard := Message{Role: Assistant}
		if r.Say != nil {
			heard.Text = answer.text.String()
		}
		if ctx.Err() != nil {
			return heard, ctx.Err()
		}
		fault := c.diagnose(err)
		wait := max(fault.retryAfter, waits.Next())
		if r.Patience -= wait; !fault.passing || heard.Text != "" || attempt == maxAttempts || r.Patience < 0 {
			return heard, fault
		}
		if err := backoff.Sleep(ctx, wait); err != nil {
			return heard, err
		}
	}
}

func (c *Client) attempt(ctx context.Context, body []byte, answer *assembler) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(c.silence, func() { cancel(errStalled) })
	defer watchdog.Stop()
	answer.progress = func() { watchdog.Reset(c.silence) }

	request := c.template.WithContext(ctx)
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return cmp.Or(context.Cause(ctx), fmt.Errorf("%w: %w", errUnreachable, err))
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes)) // the status is enough
		return &serverError{response.StatusCode, string(text), response.Header.Get("Retry-After")}
	}
	if err := answer.read(response.Body); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	watchdog.Reset(drainTimeout)
	_, _ = io.Copy(io.Discard, response.Body) // a failure costs only the connection
	return nil
}
