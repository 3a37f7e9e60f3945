package alert

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/reachylink/reachy-link/internal/settings"
	"github.com/reachylink/reachy-link/relay/store"
)

const (
	sendPatience = 10 * time.Second
	// These keep the text within the 2,000 characters that Discord takes.
	maxLines, maxLineChars = 10, 180
)

// A Message is the body of a POST to a webhook.
type Message struct {
	// Text and Content are the same words, under the names that Slack and Discord read.
	Text    string           `json:"text"`
	Content string           `json:"content"`
	Alerts  []store.Incident `json:"alerts"`
}

var wording = map[Kind]struct{ begun, ended string }{
	Offline:     {"is offline in opening hours", "is back online"},
	Deaf:        {"cannot hear", "can hear again"},
	Overheating: {"is overheating", "has cooled down"},
	Stopped:     {"is stopped", "can move again"},
	Budget:      {"has spent its turns for today", "has turns again"},
}

// inert keeps what a robot wrote from becoming a mention, a link's label or another line in a chat.
var inert = strings.NewReplacer("<", "‹", ">", "›", "@", "＠", "[", "(", "]", ")", "\n", " ", "\r", " ")

func words(incidents []store.Incident) string {
	var lines []string
	for _, incident := range incidents[:min(len(incidents), maxLines)] {
		line := incident.Robot + " " + wording[incident.Kind].begun
		if !incident.Ended.IsZero() {
			line = incident.Robot + " " + wording[incident.Kind].ended
		} else if incident.Detail != "" {
			line += ": " + strings.TrimSuffix(incident.Detail, ".")
		}
		lines = append(lines, fmt.Sprintf("%.*s.", maxLineChars, inert.Replace(line)))
	}
	if more := len(incidents) - len(lines); more > 0 {
		lines = append(lines, fmt.Sprintf("And %d more.", more))
	}
	return strings.Join(lines, "\n")
}

// A Sender posts to webhooks. Its errors hold no part of an address.
type Sender struct {
	// Dial replaces the network, unless it is nil.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// Send tells a webhook of incidents that have begun or ended.
func (s Sender) Send(ctx context.Context, webhook settings.Secret, incidents []store.Incident) error {
	return s.post(ctx, webhook, words(incidents), incidents)
}

// Test sends a message that holds no alert.
func (s Sender) Test(ctx context.Context, webhook settings.Secret) error {
	return s.post(ctx, webhook, "This is a test from Reachy Link. Alerts will arrive here.", []store.Incident{})
}

func (s Sender) post(ctx context.Context, webhook settings.Secret, text string, incidents []store.Incident) error {
	// A message that is on its way when the relay stops is seen through, or it would be sent twice.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), sendPatience)
	defer cancel()
	body, _ := json.Marshal(Message{text, text, incidents}) // strings, numbers and times
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, string(webhook), bytes.NewReader(body))
	if err != nil {
		return errors.New("its address cannot be read")
	}
	request.Header.Set("Content-Type", "application/json")
	client := http.Client{
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, DialContext: s.Dial, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if err != nil {
		return hidden(err)
	}
	_ = response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("it answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return nil
}

// hidden words a failure anew, since the original quotes the address, and with some services even the host is the secret.
func hidden(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("it did not answer in %v", sendPatience)
	} else if _, ok := errors.AsType[*net.DNSError](err); ok {
		return errors.New("its host cannot be found")
	} else if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return errors.New("its certificate is not trusted")
	}
	return errors.New("it cannot be reached")
}
