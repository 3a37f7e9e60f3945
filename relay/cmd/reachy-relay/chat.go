package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"
	"github.com/spf13/cobra"

	"github.com/reachylink/reachy-link/internal/command"
	"github.com/reachylink/reachy-link/internal/socket"
	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/protocol/chat"
	"github.com/reachylink/reachy-link/relay/config"
)

// maxChatFrame is past the relay's limits on a message and on a reply.
const maxChatFrame = 16 << 20

const maxChatLine = maxChatFrame / 2

func chatCommand() *cobra.Command {
	var address, sender, name string
	var message chat.Send
	cmd := &cobra.Command{
		Use:   "chat [MESSAGE]",
		Short: "Talk to the agent through the chat door",
		Long: "Sends MESSAGE and prints the reply. Without one, each line of input is a message.\n" +
			"A token for the auth service goes in REACHY_CHAT_TOKEN.",
		Example: `  reachy-relay chat
  reachy-relay chat --sender alice --group dev-team "Hello team"
  REACHY_CHAT_TOKEN=... reachy-relay chat --url wss://chat.example.com/ws`,
		RunE: withConfig(func(cmd *cobra.Command, cfg *config.Config, args []string) error {
			target, err := chatURL(cfg, address, map[string]string{"senderId": sender, "senderName": name, "token": os.Getenv("REACHY_CHAT_TOKEN")})
			if err != nil {
				return err
			}
			if message.GroupID.Text != "" {
				message.ChatType = chat.Group
			}
			t := terminal{out: cmd.OutOrStdout(), errors: cmd.ErrOrStderr(), template: message, cumulative: cfg.Relay.Chat.CumulativeStream}
			messages := make(chan string, 1)
			if len(args) > 0 {
				messages <- strings.Join(args, " ")
				close(messages)
			} else {
				go t.readLines(cmd.InOrStdin(), messages)
			}
			return t.talk(cmd.Context(), target, messages)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&address, "url", "", "the door's `address` (default: that of channels.websocket)")
	flags.StringVar(&sender, "sender", "terminal", "your `id`, unless a token gives you one")
	flags.StringVar(&name, "name", "", "your `name`, unless a token gives you one")
	flags.StringVar(&message.GroupID.Text, "group", "", "talk in the group with this `id`")
	flags.StringVar(&message.SessionKey, "session-key", "", "talk in the conversation with this `key`")
	return cmd
}

// chatURL adds those of params that address does not have yet.
func chatURL(cfg *config.Config, address string, params map[string]string) (*url.URL, error) {
	if channel := cfg.Channels.Chat; address == "" {
		if !channel.On() {
			return nil, errors.New("chat is off in these settings: add a channels.websocket block, or give --url")
		}
		host := channel.Host
		if net.ParseIP(host).IsUnspecified() {
			host = "127.0.0.1"
		}
		address = "ws://" + net.JoinHostPort(host, strconv.Itoa(channel.Port)) + channel.Path
	}
	target, err := url.Parse(address)
	if err != nil || target.Scheme != "ws" && target.Scheme != "wss" {
		return nil, errors.New("--url must be an address such as ws://127.0.0.1:18800/ws")
	}
	query := target.Query()
	for name, value := range params {
		if value != "" && !query.Has(name) {
			query.Set(name, value)
		}
	}
	target.RawQuery = query.Encode()
	return target, nil
}

// A terminal sends one message at a time, and prints replies as they come.
type terminal struct {
	out, errors io.Writer
	template    chat.Send
	cumulative  bool

	welcomed bool
	asked    int    // messages so far; the count is each one's id
	waiting  bool   // for the answer to the last of them
	shown    string // of that answer
	failed   bool
	unread   atomic.Pointer[error] // why the input ended early
}

func (t *terminal) readLines(in io.Reader, messages chan<- string) {
	defer close(messages)
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, maxChatLine)
	for lines.Scan() {
		if line := strings.TrimSpace(lines.Text()); line != "" {
			messages <- line
		}
	}
	if err := lines.Err(); err != nil {
		t.unread.Store(&err)
	}
}

func (t *terminal) talk(ctx context.Context, target *url.URL, messages <-chan string) error {
	conn, err := socket.Dial(ctx, websocket.Dialer{HandshakeTimeout: 10 * time.Second}, target.String(), nil, socket.Limits{Frame: maxChatFrame, Backlog: maxChatFrame})
	if err != nil {
		return fmt.Errorf("no chat door answers at %s%s; is the relay running? %w", target.Host, target.Path, err)
	}
	frames, ended := make(chan chat.Received), make(chan error, 1)
	go func() {
		ended <- conn.Serve(func(data []byte, _ bool) {
			var frame chat.Received
			if json.Unmarshal(data, &frame) == nil {
				frames <- frame
			}
		})
	}()
	for leaving, interrupted := false, ctx.Done(); ; {
		next := messages
		if !t.welcomed || t.waiting || leaving {
			next = nil
		}
		select {
		case frame := <-frames:
			t.show(frame)
		case text, more := <-next:
			if leaving = !more; more {
				t.ask(conn, text)
			}
		case <-interrupted:
			leaving, interrupted = true, nil
		case err := <-ended:
			return t.outcome(leaving, err)
		}
		if leaving {
			conn.Close(websocket.CloseNormalClosure, "")
		}
	}
}

func (t *terminal) outcome(left bool, ended error) error {
	switch {
	case !left:
		return fmt.Errorf("the relay hung up: %w", ended)
	case t.unread.Load() != nil:
		return fmt.Errorf("read a line of at most %d MiB: %w", maxChatLine>>20, *t.unread.Load())
	case t.failed:
		return errors.New("a message was not answered")
	}
	return nil
}

func (t *terminal) ask(conn *socket.Conn, text string) {
	t.asked++
	m := t.template
	m.MessageID.Text, m.Content = strconv.Itoa(t.asked), text
	t.waiting = true
	_ = conn.Send(protocol.Encode(m)) // a failure ends Serve
}

func (t *terminal) show(frame chat.Received) {
	switch {
	case frame.Type == chat.TypeStream && t.cumulative:
		t.extend(frame.Content)
	case frame.Type == chat.TypeStream:
		fmt.Fprint(t.out, command.Printable(frame.Content))
		t.shown += frame.Content
	case frame.Type == chat.TypeError:
		t.endLine()
		fmt.Fprintln(t.errors, "error:", command.Printable(frame.Reason))
		t.waiting, t.failed = false, true
	case frame.Type != chat.TypeResponse:
	case !t.welcomed:
		t.welcomed = true
		fmt.Fprintln(t.errors, command.Printable(frame.Content))
	default:
		t.extend(cmp.Or(frame.Content, " "))
		t.endLine()
		t.waiting = t.waiting && frame.MessageID.Text != strconv.Itoa(t.asked)
	}
}

// extend prints what is new in text, or all of it on a line of its own.
func (t *terminal) extend(text string) {
	if !strings.HasPrefix(text, t.shown) {
		t.endLine()
	}
	fmt.Fprint(t.out, command.Printable(text[len(t.shown):]))
	t.shown = text
}

func (t *terminal) endLine() {
	if t.shown != "" {
		fmt.Fprintln(t.out)
	}
	t.shown = ""
}
