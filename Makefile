# Linters and the real peers are installed here, outside the checkout.
export REACHY_TOOLS ?= $(HOME)/.cache/reachy-link

GOLANGCI_VERSION := v2.15.0
GOLANGCI := $(REACHY_TOOLS)/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint
export VERSION := $(shell scripts/version.sh)
BUILD := CGO_ENABLED=0 go build -trimpath -tags cascade -ldflags='-s -w -X $(shell go list -m)/internal/version.stamp=$(VERSION)'
# The face detector's data comes from its module, and is built into the edge.
CASCADE := edge/face/facefinder
ROBOT_BINARY := bin/reachy-edge-linux-arm64
# The pair of files, .key and .pub, with which releases are signed.
export RELEASE_KEY ?= $(HOME)/.config/reachy-link/release
export PLATFORMS := linux/amd64 linux/arm64 darwin/arm64 darwin/amd64 windows/amd64
export DIST := dist
export FUZZTIME := 20s
# The race detector needs a C compiler.
RACE := $(if $(shell command -v $(shell go env CC)),-race)

.PHONY: build edge-arm64 flash unflash robot-named release-key dist cross demo test peers test-real test-release lint fuzz bench soak clean

build: $(CASCADE)
	$(BUILD) -o bin/ ./relay/cmd/... ./edge/cmd/...

edge-arm64: $(CASCADE)
	GOOS=linux GOARCH=arm64 $(BUILD) -o $(ROBOT_BINARY) ./edge/cmd/reachy-edge

flash: robot-named edge-arm64
	@scripts/flash.sh $(ROBOT_BINARY) install

unflash: robot-named edge-arm64
	@scripts/flash.sh $(ROBOT_BINARY) uninstall

robot-named:
	$(if $(ROBOT),,$(error name the robot, as in ROBOT=pollen@reachy-mini.local))

release-key:
	mkdir -p "$$(dirname "$$RELEASE_KEY")"
	minisign -G -s "$$RELEASE_KEY.key" -p "$$RELEASE_KEY.pub"

dist: edge-arm64
	@scripts/dist.sh $(ROBOT_BINARY) $(BUILD)

# Proves that both programs compile and link for a Lite owner's computer. Unoptimised, to be quick.
cross: $(CASCADE)
	@for platform in darwin/arm64 windows/amd64; do \
		echo "Compiling for $$platform."; \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} $(BUILD) -gcflags='all=-N -l -dwarf=false' \
			-o bin/cross/ ./relay/cmd/reachy-relay ./edge/cmd/reachy-edge || exit 1; \
	done
	@rm -r bin/cross

demo: build
	@scripts/demo.sh

test:
	go test $(RACE) ./...

peers:
	@for peer in scripts/peers/*.sh; do "$$peer" || exit 1; done

# Compiling as a release does lets the lint, the real tests and the programs that they run share one build.
lint test-real test-release: export CGO_ENABLED := 0
lint test-real test-release: export GOFLAGS += -trimpath

# Two at a time, since these tests mostly wait for their peers.
test-real: peers
	go test -tags real -count=1 -p 2 -timeout 20m ./e2e/real/...

# Before a release: the main job on the programs of an archive, and on those that go install builds from HEAD.
test-release:
	go test -tags release -count=1 -timeout 30m ./e2e/release

lint: $(GOLANGCI)
	$(GOLANGCI) run
	scripts/lint-js.sh
	shellcheck -x .ci/run $(shell find scripts relay e2e -name '*.sh')

fuzz:
	@scripts/fuzz.sh $(FUZZFLAGS)

bench:
	go run ./e2e/bench $(ONLY)

soak:
	go test -tags soak -count=1 -timeout 0 -v -run SoakADay ./edge
	go test -tags soak -count=1 -timeout 0 -v ./e2e/soak $(SOAK)

clean:
	rm -rf bin dist $(CASCADE)

# Renamed into place, since several builds may run at once.
$(CASCADE): go.mod
	pigo=$$(go list -f '{{.Module.Dir}}' github.com/esimov/pigo/core) && cat "$$pigo/cascade/facefinder" >$@.$$$$ && mv $@.$$$$ $@

$(GOLANGCI):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)
