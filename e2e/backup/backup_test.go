// Package backup_test saves and restores a relay's store with the built program.
package backup_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/reachylink/reachy-link/e2e/model"
	"github.com/reachylink/reachy-link/e2e/rig"
)

func run(t *testing.T, relay *rig.Relay, wantStatus int, want string, args ...string) {
	t.Helper()
	if output, status := relay.Subcommand(args...).Run(); status != wantStatus || !strings.Contains(output, want) {
		t.Fatalf("%q gave %d: %s", args, status, output)
	}
}

func read(t *testing.T, path string) []byte {
	data, err := os.ReadFile(path)
	rig.Check(t, err)
	return data
}

func TestABackupOfARunningRelayMovesToAnotherMachine(t *testing.T) {
	mind := model.New(model.Cues{}.Script)
	old, fresh := rig.StartRelay(t, rig.OpenAI(t, mind)), rig.NewRelay(t, rig.OpenAI(t, mind))
	file := filepath.Join(old.Home, "reachy.backup")
	robot := rig.Connect(t, old.URL, "kitchen")
	robot.Say("My cat is Biscuit")
	old.AddOperator("clerk")
	run(t, old, 0, "Saved", "backup", file)
	robot.Say("My dog is Pepper")
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the backup is %v, %v", info, err)
	}
	run(t, old, 1, "stop it first", "restore", file)
	run(t, fresh, 1, "no store to back up", "backup", file)

	run(t, fresh, 0, "Restored", "restore", file)
	fresh.Start()
	run(t, fresh, 0, "clerk", "operators", "list")
	rig.Connect(t, fresh.URL, "kitchen").Say("Who are my pets?")
	if last := mind.Requests()[2]; !last.Mentions("Biscuit") || last.Mentions("Pepper") {
		t.Errorf("the history is %v", last.Messages)
	}
}

func TestNeitherCommandDestroysAnything(t *testing.T) {
	relay := rig.NewRelay(t)
	relay.AddOperator("clerk")
	store, file := filepath.Join(relay.StateDir, "relay.db"), filepath.Join(relay.Home, "reachy.backup")
	run(t, relay, 0, "Saved", "backup", file)
	run(t, relay, 0, "Saved", "backup", file)
	run(t, relay, 1, "is not a backup", "backup", store)

	before, whole, bad := read(t, store), read(t, file), filepath.Join(relay.Home, "bad")
	flipped := slices.Clone(whole)
	flipped[len(whole)/2] ^= 1
	for want, files := range map[string][][]byte{"cut short or damaged": {whole[:len(whole)/2], whole[:25], flipped}, "not made by": {nil, before}} {
		for _, data := range files {
			rig.Check(t, os.WriteFile(bad, data, 0o600))
			run(t, relay, 1, want, "restore", bad)
		}
	}
	if !bytes.Equal(read(t, store), before) {
		t.Fatal("a refusal changed the store")
	}

	rig.Check(t, os.WriteFile(store, []byte("ruined"), 0o600))
	run(t, relay, 0, "is kept as", "restore", file)
	run(t, relay, 0, "clerk", "operators", "list")
	if kept, _ := filepath.Glob(store + ".before-*"); len(kept) != 1 || string(read(t, kept[0])) != "ruined" {
		t.Errorf("what was kept is %q", kept)
	}

	relay.Configure(rig.Settings{rig.ChatChannel + "redis.enabled": true})
	run(t, relay, 1, "in Redis", "backup", file)
	run(t, relay, 1, "in Redis", "restore", file)
}

func TestCommandsBesideTheRelayNeedNoneOfItsSecrets(t *testing.T) {
	relay := rig.NewRelay(t, rig.Settings{
		rig.RobotChannel + "auth.token": "${ROBOT_TOKEN}", "relay.venue.settings.@all.webhook": "${WEBHOOK}",
		"channels.websocket.enabled": false, "channels.websocket.redis.url": "${REDIS_URL}", "relay.console.publicUrl": "https://robots.test",
	})
	file := filepath.Join(relay.Home, "reachy.backup")
	run(t, relay, 1, "which is not set", "serve")
	run(t, relay, 0, "https://robots.test", "operators", "add", "clerk")
	run(t, relay, 0, "https://robots.test/#signin=", "operators", "link", "clerk")
	run(t, relay, 0, "Nobody", "pairing", "list", "websocket")
	run(t, relay, 0, "Saved", "backup", file)
	run(t, relay, 0, "Restored", "restore", file)

	shell := relay.Env
	relay.Env = append(relay.Env, "ROBOT_TOKEN=a-long-enough-token", "WEBHOOK=https://hooks.test", "REDIS_URL=redis://redis.test")
	relay.Start()
	relay.Env = shell
	relay.Configure(rig.Settings{"channels.websocket.redis.enabled": true})
	run(t, relay, 0, "clerk", "operators", "list")
	relay.Stop()
	// Neither may pass for a store that is in the file.
	run(t, relay, 1, "${REDIS_URL}, which is not set", "operators", "list")
	run(t, relay, 1, "Redis's own backups", "backup", file)
	relay.Configure(rig.Settings{"channels.websocket.redis.enabled": false, "channels.websocket.redis.enabeld": true})
	run(t, relay, 1, "enabeld is not a setting", "operators", "list")
}
