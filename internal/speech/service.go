package speech

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"strings"

	"github.com/reachylink/reachy-link/internal/pcm"
)

// The calls of a Service, below its URL.
const (
	TranscriptionPath = "/audio/transcriptions"
	SynthesisPath     = "/audio/speech"
)

// A Service is an OpenAI-style server. It is a Transcriber and a Synthesizer.
type Service struct {
	URL    string // as in https://api.openai.com/v1
	Token  string
	Model  string
	Voices Voices
	// Caller is sent as the User-Agent. A relay counts each robot's calls by it.
	Caller string
	Client *http.Client // nil for the default
}

// A SynthesisRequest is the body of a call to SynthesisPath. Its language is in Content-Language.
type SynthesisRequest struct {
	Model  string `json:"model,omitempty"`
	Input  string `json:"input"`
	Voice  string `json:"voice,omitempty"`
	Format string `json:"response_format"`
}

// A Transcript answers a call to TranscriptionPath.
type Transcript struct {
	Text *string `json:"text"`
}

// A Refusal is a service's answer other than success.
type Refusal struct { //nolint:errname // reads better than RefusalError
	Status  int
	Message string
}

func (r Refusal) Error() string {
	return fmt.Sprintf("the service answered %d %s: %.200q", r.Status, http.StatusText(r.Status), r.Message)
}

// Lasting reports whether trying again at once is of no use after err.
func Lasting(err error) bool {
	refusal, refused := errors.AsType[Refusal](err)
	return refused && refusal.Status < http.StatusInternalServerError || errors.Is(err, errTimeout)
}

// Transcribe implements Transcriber.
func (s Service) Transcribe(ctx context.Context, sound []int16, language Language) (string, error) {
	var body bytes.Buffer // writing to it cannot fail
	form := multipart.NewWriter(&body)
	for name, value := range map[string]string{"model": s.Model, "language": string(language), "response_format": "json"} {
		if value != "" {
			_ = form.WriteField(name, value)
		}
	}
	file, _ := form.CreateFormFile("file", "speech.wav")
	_, _ = file.Write(pcm.WAV(sound))
	_ = form.Close()

	var transcript Transcript
	err := s.post(ctx, TranscriptionPath, http.Header{"Content-Type": {form.FormDataContentType()}}, &body, func(answer io.Reader) error {
		data, err := io.ReadAll(io.LimitReader(answer, maxTranscript+1))
		if len(data) > maxTranscript {
			return fmt.Errorf("the service answered with over %d KiB", maxTranscript>>10)
		}
		if err == nil && (json.Unmarshal(data, &transcript) != nil || transcript.Text == nil) {
			return fmt.Errorf("the service answered with no transcript: %.200q", s.complaint(data))
		}
		return err
	})
	if err != nil {
		return "", err
	}
	return words(*transcript.Text), nil
}

// Synthesize implements Synthesizer. It asks for WAV, which unlike bare samples states its rate.
func (s Service) Synthesize(ctx context.Context, text string, language Language, sink pcm.Sink) error {
	body, _ := json.Marshal(SynthesisRequest{Model: s.Model, Input: text, Voice: s.Voices.For(language), Format: "wav"})
	header := http.Header{"Content-Type": {"application/json"}, "Content-Language": {string(language)}}
	return s.post(ctx, SynthesisPath, header, bytes.NewReader(body), func(answer io.Reader) error {
		return pcm.Decode(answer, bounded(sink))
	})
}

func (s Service) post(ctx context.Context, path string, header http.Header, body io.Reader, read func(io.Reader) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, Timeout, errTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.URL, body)
	if err != nil {
		return withoutURL(err)
	}
	request.URL.Path = strings.TrimSuffix(strings.TrimRight(request.URL.Path, "/"), path) + path
	request.Header = header
	if s.Token != "" {
		header.Set("Authorization", "Bearer "+s.Token)
	}
	if s.Caller != "" {
		header.Set("User-Agent", s.Caller)
	}
	response, err := cmp.Or(s.Client, http.DefaultClient).Do(request)
	if err != nil {
		return withoutURL(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		data, _ := io.ReadAll(io.LimitReader(response.Body, maxTranscript))
		return Refusal{response.StatusCode, s.complaint(data)}
	}
	return read(response.Body)
}

// complaint returns the message in a failure's body, which may repeat the token.
func (s Service) complaint(body []byte) string {
	var failure struct{ Error struct{ Message string } }
	_ = json.Unmarshal(body, &failure)
	message := cmp.Or(failure.Error.Message, strings.TrimSpace(string(body)))
	if s.Token == "" {
		return message
	}
	return strings.ReplaceAll(message, s.Token, "[token]")
}

// withoutURL keeps a key in the address out of messages.
func withoutURL(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}
