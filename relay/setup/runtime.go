package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"charm.land/huh/v2"
	"github.com/spf13/pflag"

	"github.com/reachylink/reachy-link/internal/settings"
	"github.com/reachylink/reachy-link/relay/config"
	"github.com/reachylink/reachy-link/relay/doctor"
)

const (
	runtimeKind  = "relay.runtime.kind"
	runtimeURL   = "relay.runtime.url"
	runtimeToken = "relay.runtime.token"
	runtimeModel = "relay.runtime.model"

	tokenVariable = "REACHY_RUNTIME_TOKEN"
	listTimeout   = 5 * time.Second
)

// runtimeStep chooses what answers.
var runtimeStep = step{
	flags: func(flags *pflag.FlagSet) {
		flags.String("runtime", "", "the `kind` of runtime that answers: openclaw, openai or offline")
		flags.String("runtime-url", "", "the runtime's `address`")
		flags.String("model", "", "the model's `name`, for the openai runtime")
		flags.String("openclaw-config", "", "OpenClaw's settings `file` (default ~/.openclaw/"+gatewayFileName+")")
	},
	plan: func(ctx context.Context, w *wizard) (err error) {
		if w.gateway, err = findGatewayFile(w.flag("openclaw-config")); err != nil {
			return err
		}
		before := config.RuntimeKind(strings.ToLower(w.relay.text(runtimeKind)))
		kind := w.chooseKind(ctx, before)
		if before != "" && kind != before {
			for _, path := range []string{runtimeURL, runtimeToken, runtimeModel} {
				w.relay.remove(path, "it was for the "+string(before)+" runtime")
			}
		}
		if kind != before {
			w.relay.set(runtimeKind, kind, "")
		}
		switch kind {
		case config.OpenClaw:
			return w.useGateway()
		case config.OpenAI:
			return w.useModelServer(ctx)
		}
		return nil
	},
}

func (w *wizard) chooseKind(ctx context.Context, initial config.RuntimeKind) config.RuntimeKind {
	gateway, server := "An OpenClaw gateway", "Ollama, or another OpenAI-style server"
	if initial == "" && w.flag("runtime") == "" {
		initial = config.Offline
		if _, err := listModels(ctx, ollamaURL(), ""); err == nil {
			initial, server = config.OpenAI, server+" (Ollama is running here)"
		}
		if w.gateway != nil {
			initial, gateway = config.OpenClaw, gateway+" (one is set up here)"
		}
		// An address or a model says more than what was found.
		if address := w.flag("runtime-url"); strings.HasPrefix(address, "ws") {
			initial = config.OpenClaw
		} else if address != "" || w.flag("model") != "" {
			initial = config.OpenAI
		}
	}
	return config.RuntimeKind(strings.ToLower(w.choose("runtime", "What should answer?", string(initial),
		huh.NewOption(gateway, string(config.OpenClaw)),
		huh.NewOption(server, string(config.OpenAI)),
		huh.NewOption("No model: plain commands such as \"look left\"", string(config.Offline)),
	)))
}

// setAddress drops a token that was meant for another server, which must not get it.
func (w *wizard) setAddress(kind config.RuntimeKind, address string) error {
	// A variable in it is for loading the draft to judge.
	if err := kind.CheckURL(address); err != nil && !strings.Contains(address, "${") {
		return cmp.Or(w.err, fmt.Errorf("--runtime-url %w", err))
	}
	if old := w.relay.text(runtimeURL); old != "" && hostOf(old) != hostOf(address) {
		w.relay.remove(runtimeToken, "it was for another server")
	}
	w.relay.set(runtimeURL, address, "")
	return nil
}

func hostOf(address string) string {
	if u, err := url.Parse(address); err == nil {
		return strings.ToLower(u.Host)
	}
	return ""
}

// token returns the runtime's token, and asks for one if there is none.
func (w *wizard) token(question string) settings.Secret {
	if token := os.Getenv(tokenVariable); token != "" {
		w.advise("The runtime's token is not saved. The relay needs it in its environment:", tokenVariable)
		return settings.Secret(token)
	}
	if !w.relay.has(runtimeToken) {
		if token := w.secret(question); token != "" {
			w.relay.set(runtimeToken, settings.Secret(token), "")
		}
	}
	token, _ := settings.Substitute(w.relay.text(runtimeToken)) // loading the draft reports a missing variable
	return settings.Secret(token)
}

func (w *wizard) useModelServer(ctx context.Context) error {
	address := w.input("runtime-url", "The server's address", cmp.Or(w.relay.text(runtimeURL), ollamaURL()))
	if err := w.setAddress(config.OpenAI, address); err != nil {
		return err
	}
	var token settings.Secret
	if address != ollamaURL() {
		token = w.token("Its API key, if it needs one")
	}
	model := cmp.Or(w.flag("model"), w.relay.text(runtimeModel))
	if w.flag("model") == "" && (model == "" || w.interactive()) {
		model = w.chooseModel(ctx, address, token, model)
	}
	if model == "" {
		return cmp.Or(w.err, errors.New("no model was chosen: give --model, or fetch one with `ollama pull`"))
	}
	w.relay.set(runtimeModel, model, "")
	return nil
}

func (w *wizard) chooseModel(ctx context.Context, address string, token settings.Secret, present string) string {
	const title = "Which model? It must be able to call tools."
	models, err := listModels(ctx, address, token)
	if err != nil {
		w.say("The models are unknown: %v.", err)
	}
	models = slices.DeleteFunc(models, func(name string) bool { return strings.Contains(name, "embed") })
	if len(models) == 0 {
		return w.input("model", title, present)
	}
	if present != "" && !slices.Contains(models, present) {
		models = slices.Insert(models, 0, present)
	}
	return w.choose("model", title, cmp.Or(present, models[0]), huh.NewOptions(models...)...)
}

func listModels(ctx context.Context, address string, token settings.Secret) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	return doctor.Models(ctx, address, token)
}

// ollamaURL follows OLLAMA_HOST, which may lack its scheme or port, or be an address to listen on.
func ollamaURL() string {
	named := strings.TrimSpace(os.Getenv("OLLAMA_HOST"))
	if strings.Contains(named, "://") {
		return strings.TrimSuffix(named, "/") + "/v1"
	}
	address := url.URL{Host: named}
	host := address.Hostname()
	if host == "" || isEverywhere(host) {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, cmp.Or(address.Port(), "11434")) + "/v1"
}

func isEverywhere(host string) bool { return net.ParseIP(host).IsUnspecified() }
