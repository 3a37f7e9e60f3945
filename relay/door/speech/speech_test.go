package speech

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/charmbracelet/log"

	"github.com/reachylink/reachy-link/internal/memnet"
	"github.com/reachylink/reachy-link/internal/pcm"
	"github.com/reachylink/reachy-link/internal/speech"
	"github.com/reachylink/reachy-link/relay/auth"
	"github.com/reachylink/reachy-link/relay/config"
)

var (
	robot = auth.Identity{Kind: auth.Robot}
	sound = []int16{1, -2, 3}
)

// An engine tells what it was asked.
type engine struct{}

func (engine) Transcribe(_ context.Context, sound []int16, language speech.Language) (string, error) {
	return strings.Repeat(string(language), len(sound)), nil
}

func (engine) Synthesize(_ context.Context, text string, language speech.Language, sink pcm.Sink) error {
	switch text {
	case "refuse":
		return speech.Refusal{Status: http.StatusUnauthorized, Message: "Incorrect key sk-ab***yz"}
	case "break off":
		return cmp.Or(sink(sound), errors.New("broke off"))
	}
	return sink(append(slices.Clone(sound), int16(language[0])))
}

func open(t *testing.T) (*Door, speech.Service) {
	settings := config.Default().Relay.Speech
	settings.Languages = speech.Languages{"de"}
	d := New(settings, func(r *http.Request) auth.Identity {
		return map[string]auth.Identity{"robot": robot, "anyone": {Kind: auth.Anonymous}}[auth.BearerToken(r)]
	}, log.New(io.Discard))
	d.transcriber, d.synthesizer = engine{}, engine{}
	server := httptest.NewServer(d)
	t.Cleanup(server.Close)
	return d, speech.Service{URL: server.URL, Token: "robot"}
}

func TestARobotHearsAndSpeaksThroughTheRelay(t *testing.T) {
	_, client := open(t)
	for hint, want := range map[speech.Language]string{"": "dedede", "zh": "zhzhzh"} {
		if text, err := client.Transcribe(t.Context(), sound, hint); text != want || err != nil {
			t.Errorf("with the hint %q: %q, %v", hint, text, err)
		}
	}
	if got, err := speech.Collect(t.Context(), client, "Salut", "fr"); !slices.Equal(got, []int16{1, -2, 3, 'f'}) || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := speech.Collect(t.Context(), client, "break off", "en"); err == nil {
		t.Error("half a phrase passed for a whole one")
	}
}

func TestRefusals(t *testing.T) {
	d, client := open(t)
	say := func(token, text string, language speech.Language) error {
		_, err := speech.Collect(t.Context(), speech.Service{URL: client.URL, Token: token}, text, language)
		return err
	}
	hear := func(length time.Duration) error {
		_, err := client.Transcribe(t.Context(), make([]int16, pcm.Count(length)), "")
		return err
	}
	for _, c := range []struct {
		err  error
		want string
	}{
		{say("", "Hi", "en"), "401"},
		{say("anyone", "Hi", "en"), "401"},
		{say("robot", "", "en"), "must be JSON"},
		{say("robot", strings.Repeat("好", speech.MaxText+1), "en"), "longer than 1000"},
		{say("robot", "Hi", "--help"), "not a language code"},
		{say("robot", "refuse", "en"), `502 Bad Gateway: "the relay's synthesis service answered 401; see the relay's log"`},
		{hear(MaxSound + time.Second), "longer than 1m0s"},
	} {
		if c.err == nil || !strings.Contains(c.err.Error(), c.want) {
			t.Errorf("got %v, want %s", c.err, c.want)
		}
	}
	large, answer := httptest.NewRequest(http.MethodPost, speech.SynthesisPath, strings.NewReader(strings.Repeat(" ", MaxUpload+1))), httptest.NewRecorder()
	large.Header.Set("Authorization", "robot")
	if d.ServeHTTP(answer, large); answer.Code != http.StatusRequestEntityTooLarge {
		t.Errorf("a large body got %d", answer.Code)
	}
	if own, stranger := d.Offer(robot), d.Offer(auth.Identity{Kind: auth.Anonymous}); !own.Synthesis || stranger.Synthesis || stranger.Transcription {
		t.Errorf("the offers are %+v and %+v", own, stranger)
	}
}

func TestEachLimitRefusesAndRecovers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLimits(config.Speech{CallsPerMinute: 2, TotalCallsPerMinute: 3, MaxConcurrent: 1})
		expect := func(name, want string) {
			t.Helper()
			done, err := l.admit(robot, name)
			if err == nil {
				done()
			}
			if (err == nil) != (want == "") || err != nil && !strings.HasSuffix(err.Error(), want) {
				t.Errorf("%s got %v, want %q", name, err, want)
			}
		}
		done, _ := l.admit(robot, "a")
		expect("b", ".maxConcurrent")
		done()
		expect("a", "")
		expect("a", ".callsPerMinute")
		expect("b", "")
		expect("c", ".totalCallsPerMinute")
		time.Sleep(2 * time.Minute)
		if expect("a", ""); len(l.each) != 1 {
			t.Errorf("it remembers %d callers", len(l.each))
		}
	})
}

func TestABodyThatStallsIsGivenAMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := New(config.Default().Relay.Speech, func(*http.Request) auth.Identity { return robot }, log.New(io.Discard))
		d.synthesizer = engine{}
		listener, server := memnet.Listen(), &http.Server{Handler: d}
		go func() { _ = server.Serve(listener) }()
		defer server.Close()
		conn, err := listener.Dial(t.Context(), "", "")
		if err != nil {
			t.Fatal(err)
		}
		start := time.Now()
		_, _ = io.WriteString(conn, "POST "+speech.SynthesisPath+" HTTP/1.1\r\nHost: localhost\r\nContent-Length: 2\r\n\r\n{")
		if _, _ = io.Copy(io.Discard, conn); time.Since(start).Truncate(time.Second) != time.Minute {
			t.Errorf("it hung up after %v", time.Since(start))
		}
	})
}
