package link

import "testing"

func FuzzParseURL(f *testing.F) {
	for _, seed := range []string{" HTTPS://relay.example.com/ ", "ws://[::1]:18790/a%20b?token=x", "relay:18790", "ws://user:secret@relay"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, address string) {
		u, err := ParseURL(address)
		if err != nil {
			return
		}
		again, err := ParseURL(u.String())
		if err != nil || Redact(again) != Redact(u) || u.User != nil || u.Scheme != "ws" && u.Scheme != "wss" {
			t.Errorf("%q gave %v, and that gave %v, %v", address, u, again, err)
		}
	})
}
