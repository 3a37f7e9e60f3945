//go:build real

package voice

import (
	"context"
	"crypto/tls"
	"encoding/binary"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/internal/memnet"
	"github.com/reachylink/reachy-link/internal/pcm"
)

var description = flag.String("openapi", "", "OpenAI's openapi.json, to which the hosted recipe's calls are then held")

const (
	hostedName            = "api.openai.com"
	hostedRate, toneHertz = 24_000, 440
)

// hosted stands in for OpenAI's two audio calls. It hears its transcript, and speaks a second of a tone.
type hosted struct {
	t               *testing.T
	key, transcript string
	input           atomic.Value // the last text to speak
}

// start returns the environment of a relay that finds it under the service's name. The proxy dials nothing.
func (h *hosted) start() []string {
	authority := rig.NewAuthority(h.t, "the test")
	certificate, err := tls.LoadX509KeyPair(authority.Issue(rig.TempDir(h.t), hostedName, time.Now().Add(-time.Hour)))
	rig.Check(h.t, err)
	routes := http.NewServeMux()
	routes.Handle("POST "+hostedName+"/v1/audio/transcriptions", h.guard(h.transcribe))
	routes.Handle("POST "+hostedName+"/v1/audio/speech", h.guard(h.speak))
	inner := memnet.Listen()
	server := &http.Server{Handler: routes, TLSConfig: &tls.Config{Certificates: []tls.Certificate{certificate}}}
	go server.ServeTLS(inner, "", "") //nolint:errcheck // it ends with Close
	context.AfterFunc(h.t.Context(), func() { _ = server.Close() })
	proxy := rig.Serve(h.t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		service, err := inner.Dial(r.Context(), "tcp", r.Host)
		if err != nil {
			return
		}
		defer service.Close()
		if client, _, err := http.NewResponseController(w).Hijack(); err == nil {
			defer client.Close()
			_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
			go io.Copy(client, service) //nolint:errcheck // the relay sees a cut
			_, _ = io.Copy(service, client)
		}
	}))
	return []string{"HTTPS_PROXY=" + proxy, "SSL_CERT_FILE=" + authority.File, "OPENAI_API_KEY=" + h.key}
}

func (h *hosted) guard(serve func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		err := errors.New("the key is wrong")
		if r.Header.Get("Authorization") == "Bearer "+h.key {
			err = serve(w, r)
		}
		if err != nil {
			h.t.Errorf("%s: %v", r.URL.Path, err)
			w.WriteHeader(http.StatusBadRequest)
		}
	}
}

func (h *hosted) transcribe(w http.ResponseWriter, r *http.Request) error {
	file, header, err := r.FormFile("file")
	if err != nil {
		return err
	}
	samples := 0
	err = pcm.Decode(file, func(some []int16) error { samples += len(some); return nil })
	fields := map[string]any{"file": header.Filename}
	for name := range r.MultipartForm.Value {
		fields[name] = r.FormValue(name)
	}
	if filepath.Ext(header.Filename) != ".wav" || samples < pcm.Rate/2 || fields["model"] != "whisper-1" || fields["language"] != "en" {
		return fmt.Errorf("got %v with %d samples: %w", fields, samples, err)
	}
	result := map[string]any{"text": h.transcript, "usage": map[string]any{"type": "duration", "seconds": math.Ceil(pcm.Duration(samples).Seconds())}}
	w.Header().Set("Content-Type", "application/json")
	return errors.Join(err, conforms(fields, "CreateTranscriptionRequest"), conforms(result, "CreateTranscriptionResponseJson"), json.NewEncoder(w).Encode(result))
}

func (h *hosted) speak(w http.ResponseWriter, r *http.Request) error {
	var fields map[string]any
	if err := json.NewDecoder(r.Body).Decode(&fields); err != nil {
		return err
	}
	if r.Header.Get("Content-Type") != "application/json" || fields["model"] != "tts-1" || fields["voice"] != "alloy" || fields["response_format"] != "wav" {
		return fmt.Errorf("got %v as %s", fields, r.Header.Get("Content-Type"))
	}
	if err := conforms(fields, "CreateSpeechRequest"); err != nil {
		return err
	}
	h.input.Store(fields["input"])
	// It is streamed, so its header cannot give a length.
	wav := pcm.StreamHeader()
	for at, value := range map[int]uint32{4: math.MaxUint32, 24: hostedRate, 28: 2 * hostedRate, 40: math.MaxUint32} {
		binary.LittleEndian.PutUint32(wav[at:], value)
	}
	for i := range hostedRate {
		wav = pcm.AppendBytes(wav, []int16{int16(8000 * math.Sin(2*math.Pi*toneHertz*float64(i)/hostedRate))})
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	for chunk := range slices.Chunk(wav, 4095) {
		_, _ = w.Write(chunk) // the test hears what is missing
		_ = http.NewResponseController(w).Flush()
	}
	return nil
}

// isHostedTone counts the waves and the samples that they take.
func isHostedTone(sound []int16) bool {
	sound = slices.DeleteFunc(sound, func(sample int16) bool { return sample == 0 })
	waves := 0
	for i := 1; i < len(sound); i++ {
		if sound[i-1] < 0 && sound[i] > 0 {
			waves++
		}
	}
	near := func(got, want int) bool { return math.Abs(float64(got)/float64(want)-1) < 0.05 }
	return near(waves, toneHertz) && near(len(sound), pcm.Rate)
}

// conforms checks a value against a schema of the description, if one was given.
func conforms(value map[string]any, name string) error {
	if *description == "" {
		return nil
	}
	text, err := os.ReadFile(*description)
	if err != nil {
		return err
	}
	var api struct {
		Components struct{ Schemas map[string]json.RawMessage }
	}
	if err := json.Unmarshal([]byte(strings.ReplaceAll(string(text), "#/components/schemas/", "#/$defs/")), &api); err != nil {
		return err
	}
	// Only the schemas that this one uses are read.
	root := &jsonschema.Schema{Ref: "#/$defs/" + name, Defs: map[string]*jsonschema.Schema{}}
	for wanted := []string{name}; len(wanted) > 0; wanted = wanted[1:] {
		if next := wanted[0]; root.Defs[next] == nil {
			root.Defs[next] = new(jsonschema.Schema)
			if err := json.Unmarshal(api.Components.Schemas[next], root.Defs[next]); err != nil {
				return fmt.Errorf("%s: %w", next, err)
			}
			for _, after := range strings.Split(string(api.Components.Schemas[next]), "#/$defs/")[1:] {
				used, _, _ := strings.Cut(after, `"`)
				wanted = append(wanted, used)
			}
		}
	}
	schema, err := root.Resolve(nil)
	if err != nil {
		return err
	}
	return schema.Validate(value)
}
