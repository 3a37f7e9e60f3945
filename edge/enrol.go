package edge

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/reachylink/reachy-link/edge/config"
	"github.com/reachylink/reachy-link/edge/link"
	"github.com/reachylink/reachy-link/internal/settings"
	"github.com/reachylink/reachy-link/protocol/enrol"
)

// Files in the state folder that only Join writes.
const (
	enrolmentFile = "enrolment.json"
	joinKeyFile   = "join-key"
)

// An enrolment is the relay that this robot has joined, and its credential there.
type enrolment struct {
	enrol.Relay
	Token string `json:"token"`
}

// Join trades a code for this robot's own credential. Until the relay has agreed,
// an earlier enrolment stays as it is. The same code can be used here again.
func Join(ctx context.Context, options Options, code enrol.Code) error {
	if _, err := stateFormat(options.Config); err != nil {
		return err
	}
	token, err := tokenFor(options.Config, code)
	if err != nil {
		return fmt.Errorf("the state folder: %w", err)
	}
	joined := enrolment{code.Relay, token}
	relay, err := joined.link(options)
	if err != nil {
		return err
	}
	if err := relay.Join(ctx, code.Secret); err != nil {
		return fmt.Errorf("could not join the relay at %s: %w", relay.Address(), err)
	}
	text, _ := json.Marshal(joined) // strings always encode
	return WriteState(options.Config.InState(enrolmentFile), append(text, '\n'))
}

// tokenFor gives the same token each time for a code, which nobody else who has seen the code can work out.
func tokenFor(c *config.Config, code enrol.Code) (string, error) {
	key, err := os.ReadFile(c.InState(joinKeyFile))
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(key) == 0 {
		key = []byte(rand.Text())
		err = cmp.Or(os.MkdirAll(string(c.StateDir), 0o700), WriteState(c.InState(joinKeyFile), key))
	}
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(code.Secret))
	return enrol.Token(code.Name, [32]byte(mac.Sum(nil))), err
}

// newLink goes to the relay that was joined, unless the settings name another.
func newLink(options Options) (*link.Link, error) {
	c := options.Config
	named := enrolment{enrol.Relay{URL: c.Relay}, string(c.Token)}
	text, err := settings.ReadText(c.InState(enrolmentFile))
	if errors.Is(err, fs.ErrNotExist) {
		return named.link(options)
	}
	var joined enrolment
	if err != nil {
		return nil, err
	} else if json.Unmarshal(text, &joined) != nil || !joined.usable() {
		_, newer := stateFormat(c)
		return nil, cmp.Or(newer, fmt.Errorf("%s is damaged: run join again", c.InState(enrolmentFile)))
	}
	if NamesAnotherRelay(c, joined.URL) {
		options.Log.Warn("The relay setting names another relay than the one that was joined, so this robot's credential is not used")
		return named.link(options)
	}
	return joined.link(options)
}

// KnowsRelay reports whether the robot has joined a relay, or its settings name one.
func KnowsRelay(c *config.Config) bool {
	_, err := os.Stat(c.InState(enrolmentFile))
	return err == nil || c.Relay != config.Default().Relay
}

// NamesAnotherRelay reports whether the settings choose a relay, and not the one at address.
func NamesAnotherRelay(c *config.Config, address string) bool {
	named, err := link.ParseURL(c.Relay)
	joined, err2 := link.ParseURL(address)
	return c.Relay != config.Default().Relay && (err != nil || err2 != nil || link.Redact(named) != link.Redact(joined))
}

func (e enrolment) usable() bool {
	_, err := link.ParseURL(e.URL)
	return err == nil && enrol.Holder(e.Token) != ""
}

func (e enrolment) link(options Options) (*link.Link, error) {
	address, err := link.ParseURL(e.URL)
	if err != nil {
		return nil, err
	}
	if e.Pin != "" && address.Scheme != "wss" {
		return nil, errors.New("this relay is known by its certificate, so its address must start with wss://")
	}
	return link.New(link.Config{
		URL: address, Token: settings.Secret(e.Token), Pin: e.Pin, Nearby: e.Nearby,
		Heartbeat: options.Config.Heartbeat.Duration(), Dialer: options.Dialer, Log: options.Log,
	}), nil
}
