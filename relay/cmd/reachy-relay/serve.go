package main

import (
	"time"

	"github.com/charmbracelet/log"
	"github.com/spf13/cobra"

	"github.com/reachylink/reachy-link/relay"
	"github.com/reachylink/reachy-link/relay/config"
	"github.com/reachylink/reachy-link/relay/heap"
)

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:        "serve",
		Short:      "Run the relay",
		SuggestFor: []string{"run", "start"},
		Example: `  reachy-relay serve
  reachy-relay serve --public robots.example.com
  reachy-relay serve --config ~/.openclaw/openclaw.json
  reachy-relay serve --runtime openai --runtime-url http://127.0.0.1:11434/v1 --model qwen3`,
		Args: cobra.NoArgs,
		RunE: withConfig(func(cmd *cobra.Command, cfg *config.Config, _ []string) error {
			level, err := log.ParseLevel(cfg.Relay.LogLevel)
			if err != nil {
				return err
			}
			options := log.Options{Level: level, ReportTimestamp: true}
			if formatter, ok := map[string]log.Formatter{"json": log.JSONFormatter, "logfmt": log.LogfmtFormatter}[cfg.Relay.LogFormat]; ok {
				options.Formatter, options.TimeFormat = formatter, time.RFC3339Nano
			}
			logger := log.NewWithOptions(cmd.ErrOrStderr(), options)
			go heap.Keep(cmd.Context())
			return relay.Run(cmd.Context(), cfg, logger)
		}),
	}
	defaults, flags := config.Default(), cmd.Flags()
	flags.String("bind", defaults.Channels.Robot.Serve.Bind, "the `address` where robots connect")
	flags.Int("port", defaults.Channels.Robot.Serve.Port, "the port where robots connect")
	flags.String("public", "", "the domain or IP `address`, with its port unless that is 443, at which every door is served over TLS")
	flags.String("public-listen", "", "the `address` that the public port listens on, if not that port on every address")
	flags.String("tls", "", "the `kind` of certificate: auto (Let's Encrypt), files, pinned or proxy; follows from the other flags")
	flags.String("tls-cert", "", "your own certificate chain's `file`")
	flags.String("tls-key", "", "its key's `file`")
	flags.StringSlice("trusted-proxy", nil, "the `address` or range of a proxy whose X-Forwarded-For is believed")
	flags.String("console", defaults.Relay.Console.Listen, "the `address` of the console, the API and MCP; empty for none")
	flags.String("runtime", "", "the `kind` of runtime that answers: offline, openai or openclaw")
	flags.String("runtime-url", "", "the runtime's `address`; its token goes in REACHY_RUNTIME_TOKEN")
	flags.String("model", "", "the model's `name`, for the openai runtime")
	flags.String("log-level", defaults.Relay.LogLevel, "the least `level` that is logged: debug, info, warn or error")
	flags.String("log-format", defaults.Relay.LogFormat, "the log's `format`: text, json or logfmt")
	return cmd
}
