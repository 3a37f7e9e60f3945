// Package speech serves OpenAI's two speech calls to the relay's robots, so
// that speech is configured once and no robot holds a key.
package speech

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/charmbracelet/log"
	"golang.org/x/time/rate"

	"github.com/reachylink/reachy-link/internal/pcm"
	"github.com/reachylink/reachy-link/internal/speech"
	"github.com/reachylink/reachy-link/protocol"
	"github.com/reachylink/reachy-link/relay/auth"
	"github.com/reachylink/reachy-link/relay/config"
)

const (
	// MaxUpload holds the longest utterance twice over, or 20 seconds of a CD's sound.
	MaxUpload = 4 << 20
	// MaxSound is the longest recording that is transcribed.
	MaxSound = time.Minute
	// transferTime is what a call may take beyond the engine's own time.
	transferTime = 30 * time.Second
)

// A Door is an http.Handler for the paths below protocol.SpeechPath.
type Door struct {
	// Voice returns the voice of a robot's persona, or "". It may be nil.
	Voice func(identity auth.Identity, name string) string

	settings    config.Speech
	transcriber speech.Transcriber
	synthesizer speech.Synthesizer
	identify    func(*http.Request) auth.Identity
	limits      *limits
	log         *log.Logger
	warnings    rate.Sometimes
}

// New returns the door. It lets in the robots that identify knows.
func New(settings config.Speech, identify func(*http.Request) auth.Identity, logger *log.Logger) *Door {
	return &Door{
		settings: settings, transcriber: settings.Transcriber(), synthesizer: settings.Synthesizer(),
		identify: identify, limits: newLimits(settings), log: logger, warnings: rate.Sometimes{Interval: time.Minute},
	}
}

// Offer returns what a robot inherits. Anonymous ones get no engine, since anyone could spend the owner's key.
func (d *Door) Offer(to auth.Identity) *protocol.SpeechOffer {
	offer := &protocol.SpeechOffer{WakeWord: d.settings.WakeWord}
	for _, language := range d.settings.Languages {
		offer.Languages = append(offer.Languages, string(language))
	}
	if to.Kind == auth.Robot {
		offer.Transcription, offer.Synthesis = d.transcriber != nil, d.synthesizer != nil
		offer.FixedCommands = d.settings.Transcription.Program == speech.Pocketsphinx
	}
	return offer
}

func (d *Door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var serve func(http.ResponseWriter, *http.Request, auth.Identity)
	switch {
	case r.URL.Path == speech.TranscriptionPath && d.transcriber != nil:
		serve = d.transcribe
	case r.URL.Path == speech.SynthesisPath && d.synthesizer != nil:
		serve = d.synthesize
	}
	// These fail only on a writer that has no connection.
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(speech.Timeout + transferTime))
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(speech.Timeout + transferTime))
	switch identity := d.identify(r); {
	case identity.Kind != auth.Robot:
		refuse(w, http.StatusUnauthorized, "speech needs a robot's token")
	case serve == nil:
		refuse(w, http.StatusNotFound, "relay.speech has no engine for this call")
	case r.Method != http.MethodPost:
		refuse(w, http.StatusMethodNotAllowed, "use POST")
	default:
		done, err := d.limits.admit(identity, r.UserAgent())
		if err != nil {
			w.Header().Set("Retry-After", "1")
			refuse(w, http.StatusTooManyRequests, "%v", err)
			return
		}
		defer done()
		r.Body = http.MaxBytesReader(w, r.Body, MaxUpload)
		serve(w, r, identity)
	}
}

func (d *Door) transcribe(w http.ResponseWriter, r *http.Request, _ auth.Identity) {
	sound, err := readSound(r)
	language, unknown := languageOf(r.PostFormValue("language"), d.settings.Languages.Hint())
	if err = cmp.Or(err, unknown); err != nil {
		refuseInput(w, err)
		return
	}
	text, err := d.transcriber.Transcribe(r.Context(), sound, language)
	if err != nil {
		refuse(w, http.StatusBadGateway, "%s", d.report(r, "transcription", err))
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(speech.Transcript{Text: &text})
}

func readSound(r *http.Request) (sound []int16, err error) {
	if err := r.ParseMultipartForm(MaxUpload); err != nil { // all in memory, since no body is larger
		return nil, err
	}
	file, _, err := r.FormFile("file")
	if err != nil {
		return nil, errors.New(`the form needs a WAV as its "file"`)
	}
	defer file.Close()
	err = pcm.Decode(file, func(samples []int16) error {
		if sound = append(sound, samples...); len(sound) > pcm.Count(MaxSound) {
			return fmt.Errorf("the sound is longer than %v", MaxSound)
		}
		return nil
	})
	return sound, err
}

// synthesize uses the owner's model and voices, whatever the request names.
func (d *Door) synthesize(w http.ResponseWriter, r *http.Request, identity auth.Identity) {
	request, err := readText(r.Body)
	language, unknown := languageOf(r.Header.Get("Content-Language"), d.settings.Languages.Of(request.Input))
	if err = cmp.Or(err, unknown); err != nil {
		refuseInput(w, err)
		return
	}
	w.Header().Set("Content-Type", "audio/wav")
	data, begun := pcm.StreamHeader(), false
	sink := func(samples []int16) error {
		data = pcm.AppendBytes(data, samples)
		_, err := w.Write(data)
		data, begun = data[:0], true
		return cmp.Or(err, http.NewResponseController(w).Flush())
	}
	for _, speaker := range d.speakers(identity, r.UserAgent()) {
		if err = speaker.Synthesize(r.Context(), request.Input, language, sink); err == nil || begun {
			break
		}
		d.report(r, "synthesis", err)
	}
	if err == nil {
		_, _ = w.Write(data) // the header, if there was no sound
	} else if message := d.report(r, "synthesis", err); !begun {
		refuse(w, http.StatusBadGateway, "%s", message)
	} else {
		panic(http.ErrAbortHandler) // so that half a phrase does not pass for a whole one
	}
}

// speakers returns a persona's voice and then the usual one, so that a misspelt voice silences no robot.
// For Piper a voice is a file beside the usual one.
func (d *Door) speakers(identity auth.Identity, name string) []speech.Synthesizer {
	usual := []speech.Synthesizer{d.synthesizer}
	if d.Voice == nil {
		return usual
	}
	own, voice := d.settings.Config, d.Voice(identity, cmp.Or(identity.ID, name))
	if voice == "" {
		return usual
	} else if own.Synthesis.Program == speech.Piper {
		voice = filepath.Join(filepath.Dir(own.Synthesis.Voice), strings.TrimSuffix(voice, ".onnx")+".onnx")
	}
	own.Synthesis.Voice = voice
	return []speech.Synthesizer{own.Synthesizer(), d.synthesizer}
}

func readText(body io.Reader) (request speech.SynthesisRequest, err error) {
	data, err := io.ReadAll(body)
	if err != nil {
		return request, err
	}
	switch {
	case json.Unmarshal(data, &request) != nil || request.Input == "":
		return speech.SynthesisRequest{}, errors.New(`the body must be JSON with the text as its "input"`)
	case utf8.RuneCountInString(request.Input) > speech.MaxText:
		return speech.SynthesisRequest{}, fmt.Errorf("the input is longer than %d characters", speech.MaxText)
	case request.Format != "" && request.Format != "wav":
		return request, errors.New(`the only response_format is "wav"`)
	}
	return request, nil
}

// languageOf checks a caller's language, which may go on to be a program's argument.
func languageOf(given string, otherwise speech.Language) (speech.Language, error) {
	if given == "" {
		return otherwise, nil
	}
	return speech.ParseLanguage(given)
}

// report logs an engine's failure, and returns what a robot may know of it: a service's own words can hold part of its key.
func (d *Door) report(r *http.Request, engine string, err error) string {
	if r.Context().Err() == nil {
		d.warnings.Do(func() { d.log.Warn("Speech "+engine+" failed", "why", err) })
	}
	if refusal, ok := errors.AsType[speech.Refusal](err); ok {
		return fmt.Sprintf("the relay's %s service answered %d; see the relay's log", engine, refusal.Status)
	}
	return "the relay's " + engine + " failed; see the relay's log"
}

func refuseInput(w http.ResponseWriter, err error) {
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		refuse(w, http.StatusRequestEntityTooLarge, "the body is larger than %d MiB", MaxUpload>>20)
		return
	}
	refuse(w, http.StatusBadRequest, "%v", err)
}

func refuse(w http.ResponseWriter, status int, format string, args ...any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]any{"error": map[string]string{"message": fmt.Sprintf(format, args...)}})
}
