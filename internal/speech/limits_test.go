package speech

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reachylink/reachy-link/internal/pcm"
)

type transport func(*http.Request) (*http.Response, error)

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) { return t(r) }

func service(answer transport) Service {
	return Service{URL: "http://engine", Client: &http.Client{Transport: answer}}
}

func TestASilentServiceIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		_, err := service(func(r *http.Request) (*http.Response, error) {
			<-r.Context().Done()
			return nil, context.Cause(r.Context())
		}).Transcribe(t.Context(), sound, "")
		if !Lasting(err) || time.Since(start) != 30*time.Second {
			t.Errorf("after %v it gave %v", time.Since(start), err)
		}
	})
}

func TestTooMuchSoundIsRefused(t *testing.T) {
	wav := append(pcm.StreamHeader(), make([]byte, 2*pcm.Count(MaxSound+time.Second))...)
	_, err := Collect(t.Context(), service(func(*http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(wav))}, nil
	}), "Hello.", "")
	if err == nil || !strings.Contains(err.Error(), "longer than 2m0s") {
		t.Error(err)
	}
}
