version: "2"

run:
  build-tags: [real, soak, release]
  allow-serial-runners: true

formatters:
  enable: [gofumpt]

linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - gocritic
    - misspell
    - modernize
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    # The import rules of docs/architecture.md.
    depguard:
      rules:
        foundations:
          files: ["${base-path}/protocol/**", "${base-path}/internal/**"]
          deny:
            - { pkg: github.com/reachylink/reachy-link/relay, desc: both programs build on this package }
            - { pkg: github.com/reachylink/reachy-link/edge, desc: both programs build on this package }
            - { pkg: github.com/reachylink/reachy-link/hw, desc: both programs build on this package }
        protocol:
          files: ["${base-path}/protocol/**"]
          deny:
            - { pkg: github.com/reachylink/reachy-link/internal, desc: the protocol stands alone }
        internal:
          files: ["${base-path}/internal/**"]
          deny:
            - { pkg: github.com/reachylink/reachy-link/protocol, desc: plumbing knows no frames }
        hw:
          files: ["${base-path}/hw/**"]
          deny:
            - { pkg: github.com/reachylink/reachy-link/relay, desc: drivers import only internal }
            - { pkg: github.com/reachylink/reachy-link/edge, desc: drivers import only internal }
            - { pkg: github.com/reachylink/reachy-link/protocol, desc: drivers import only internal }
        edge:
          files: ["${base-path}/edge/**"]
          deny:
            - { pkg: github.com/reachylink/reachy-link/relay, desc: the robot links nothing of the relay }
        relay:
          files: ["${base-path}/relay/**"]
          deny:
            - { pkg: github.com/reachylink/reachy-link/edge, desc: the relay links nothing of the robot }
            - { pkg: github.com/reachylink/reachy-link/hw, desc: the relay links nothing of the robot }
        doors:
          files: ["${base-path}/relay/*/**", "!${base-path}/relay/cmd/**", "!$test"]
          deny:
            - { pkg: github.com/reachylink/reachy-link/relay/door, desc: "doors import the core, and only package relay imports a door" }
  exclusions:
    presets: [std-error-handling]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
