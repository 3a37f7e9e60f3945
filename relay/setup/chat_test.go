package setup_test

import (
	"path/filepath"
	"testing"

	"github.com/reachylink/reachy-link/relay"
	"github.com/reachylink/reachy-link/relay/config"
)

func TestMovingChatListsTheChangesAndCarriesApprovalsOnce(t *testing.T) {
	h := newHome(t)
	const plugin = `{
	  gateway: { port: 20999, auth: { token: "secret" } },
	  channels: { websocket: { dmPolicy: "pairing", auth: { required: false }, sse: {} } },
	  agents: { entries: { main: {}, "ws-olga": {} } },
	  bindings: [{ agentId: "main", match: { channel: "websocket", peer: { kind: "group", id: "team" } } }],
	}`
	h.write(h.gatewayFile, plugin)
	h.write(filepath.Join(h.dir, ".openclaw", "credentials", "websocket-allowFrom.json"), "\ufeff"+`{"version":1,"allowFrom":["olga", 42]}`)
	h.write(filepath.Join(h.dir, ".openclaw", "state", "openclaw.sqlite"), "")

	output, err := h.try("--dry-run", "--yes")
	h.must(err)
	h.mentions(output, `talks to the agent "websocket"`, `Messages to "main" are refused`, "lists them: ws-olga.", "anonymous:ID",
		"sse is no longer a setting", `carry over: ["42" "olga"]`, "could not be read")
	if h.read(h.gatewayFile) != plugin || h.read(h.relayFile) != "" {
		t.Fatal("a dry run changed a file")
	}

	_, cfg := h.setUp()
	_, err = relay.RevokePairing.Run(t.Context(), cfg.Storage(), relay.PairingChange{Channel: config.ChatChannel, Subject: "42"})
	h.must(err)
	h.setUp()
	if pairings, err := relay.ListPairings.Run(t.Context(), cfg.Storage(), config.ChatChannel); len(pairings.Approved) != 1 || pairings.Approved[0].Sender != "olga" {
		t.Errorf("%+v, %v", pairings, err)
	}
}
