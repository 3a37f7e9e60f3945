package auth_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/reachylink/reachy-link/relay/auth"
)

func TestOnlyANamedProxyIsBelieved(t *testing.T) {
	proxies, err := auth.ParseProxies([]string{"127.0.0.1", " 10.0.0.0/8"})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		peer    string
		headers []string
		want    string
	}{
		{"192.0.2.1:5", []string{"127.0.0.1"}, "192.0.2.1:5"},
		{"127.0.0.1:5", nil, "127.0.0.1:5"},
		{"[::ffff:127.0.0.1]:5", []string{"2001:db8::1"}, "[2001:db8::1]:0"},
		{"127.0.0.1:5", []string{"10.0.0.9, 192.0.2.1"}, "192.0.2.1:0"},
		{"127.0.0.1:5", []string{"198.51.100.1", "192.0.2.1:77 , 10.0.0.9"}, "192.0.2.1:0"},
		{"127.0.0.1:5", []string{"192.0.2.1, unknown"}, "127.0.0.1:5"},
	} {
		r := httptest.NewRequest(http.MethodGet, "/", nil)
		r.RemoteAddr, r.Header["X-Forwarded-For"] = c.peer, c.headers
		got := ""
		proxies.Resolve(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { got = r.RemoteAddr })).ServeHTTP(nil, r)
		if got != c.want {
			t.Errorf("%s with %q is %s, want %s", c.peer, c.headers, got, c.want)
		}
	}
}

func TestAThrottleCountsAnIPv6NetworkAsOne(t *testing.T) {
	var throttle auth.Throttle
	for i := range auth.FailureBurst {
		throttle.Fail(fmt.Sprintf("[2001:db8::%x]:1", i))
	}
	if !throttle.Blocks("[2001:db8::ffff]:2") || throttle.Blocks("[2001:db8:0:1::1]:1") {
		t.Error("the /64 that failed must wait, and only that")
	}
}

func FuzzForwardedFor(f *testing.F) {
	for _, seed := range []string{"", "127.0.0.1", "10.0.0.1, [::1]:80,", "fe80::1%eth0", "::ffff:10.0.0.2"} {
		f.Add(seed)
	}
	proxies, err := auth.ParseProxies([]string{"10.0.0.0/8"})
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, claim string) {
		// Whatever a client claims, it is known by the address that the proxy or the socket saw.
		for peer, header := range map[string]string{"10.0.0.1:1": claim + ", 192.0.2.7", "192.0.2.7:0": claim} {
			r := &http.Request{RemoteAddr: peer, Header: http.Header{"X-Forwarded-For": {header}}}
			proxies.Resolve(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				if r.RemoteAddr != "192.0.2.7:0" {
					t.Errorf("%q from %s passed for %s", header, peer, r.RemoteAddr)
				}
			})).ServeHTTP(nil, r)
		}
	})
}
