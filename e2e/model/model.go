// Package model is a scripted language model behind an OpenAI-style streaming
// endpoint, for tests and benchmarks. Its base address may have any path.
//
//	server := model.New(model.Cues{
//		"look left": {
//			{model.Call("reachy_move_head", `{"yaw":30}`)},
//			{model.Say("[emotion:happy] ", "Done.")},
//		},
//	}.Script)
//	endpoint := httptest.NewServer(server)
package model

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// A Script chooses the reply to a request. Calls to it may overlap.
type Script func(*Request) Reply

// Cues maps a phrase to the replies of a turn whose user text contains it: the
// first reply, then one for each round of tool results. The last is repeated.
type Cues map[string][]Reply

// Script is a [Script]. The longest phrase wins, so "" is the default; without
// one, the model says "OK.".
func (c Cues) Script(r *Request) Reply {
	text, longest := r.UserText(), -1
	rounds := []Reply{{Say("OK.")}}
	for phrase, replies := range c {
		if len(phrase) > longest && strings.Contains(text, phrase) {
			rounds, longest = replies, len(phrase)
		}
	}
	return rounds[min(r.Round(), len(rounds)-1)]
}

// Server is an http.Handler that follows a script and records its requests.
type Server struct {
	script Script

	mu       sync.Mutex
	requests []*Request
	arrived  chan struct{} // closed and replaced at each request
}

// New returns a Server.
func New(script Script) *Server { return &Server{script: script, arrived: make(chan struct{})} }

// Requests returns the requests so far, oldest first.
func (s *Server) Requests() []*Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Await returns the first request, past or future, that match accepts, or nil
// if ctx ends first.
func (s *Server) Await(ctx context.Context, match func(*Request) bool) *Request {
	for {
		s.mu.Lock()
		requests, arrived := s.requests, s.arrived
		s.mu.Unlock()
		if i := slices.IndexFunc(requests, match); i >= 0 {
			return requests[i]
		}
		select {
		case <-arrived:
		case <-ctx.Done():
			return nil
		}
	}
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "/models"):
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"object":"list","data":[{"id":"scripted","object":"model"}]}`)
	case r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/chat/completions"):
		s.complete(w, r)
	default:
		http.NotFound(w, r)
	}
}

func (s *Server) complete(w http.ResponseWriter, r *http.Request) {
	request, err := readRequest(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	s.mu.Lock()
	s.requests = append(s.requests, request)
	close(s.arrived)
	s.arrived = make(chan struct{})
	s.mu.Unlock()
	s.script.answer(r.Context(), w, request)
}

func (script Script) answer(ctx context.Context, w http.ResponseWriter, request *Request) {
	if err := request.check(); err != nil {
		Reply{Status(http.StatusBadRequest, err.Error())}.play(ctx, w)
	} else if !script(request).play(ctx, w) {
		close(request.cancelled)
	}
}

// Unrecorded returns a handler that follows a script and keeps nothing, for long runs.
func Unrecorded(script Script) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if request, err := readRequest(r); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		} else {
			script.answer(r.Context(), w, request)
		}
	})
}

// Fixed returns a handler that gives every request the same reply, and neither
// parses nor records it. It is the cheap model for benchmarks.
func Fixed(reply ...Step) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // a client that left is noticed by play
		Reply(reply).play(r.Context(), w)
	})
}
