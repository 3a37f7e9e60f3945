package main

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/reachylink/reachy-link/e2e/model"
	"github.com/reachylink/reachy-link/e2e/rig"
)

// latencyFloor is chunkLatency with a process that only copies bytes in the relay's place.
// It shows how much of that figure is this machine and the benchmark itself.
func latencyFloor(t *trial) {
	self, err := os.Executable()
	rig.Check(t, err)
	sizes := []int{100, 500}
	if t.tenfold {
		sizes = []int{1000}
	}
	for _, n := range sizes {
		copier := rig.NewProcess(t, "copier", self, "-copy-to", strings.TrimPrefix(rig.Serve(t, model.Fixed(stampedReply(model.Beat)...)), "http://"))
		copier.Start()
		copier.Eventually("its address", func() bool { return strings.HasSuffix(copier.Stdout.String(), "\n") })
		url := "http://" + strings.TrimSpace(copier.Stdout.String())
		client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: n}}

		delays := converse(t, n, func(int) []time.Duration { return streamDelays(t, client, url) })
		copier.Kill()
		for _, q := range []float64{0.5, 0.99} {
			measure := fmt.Sprintf("Model's chunk through a bare copier, %s clients, p%.0f", number(n), q*100)
			t.report(milliseconds(quantile(delays, q)), figure{measure: measure, unit: " ms"})
		}
	}
}

// streamDelays reads one reply as the model sends it, and returns each token's age on arrival.
func streamDelays(t *trial, client *http.Client, url string) (delays []time.Duration) {
	response, err := client.Get(url)
	rig.Check(t, err)
	defer response.Body.Close()
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		_, content, _ := strings.Cut(lines.Text(), `"content":"`)
		if token, _, _ := strings.Cut(content, `"`); len(token) == tokenChars {
			delays = append(delays, ageOf(t, token))
		}
	}
	if len(delays) != tokensPerReply {
		t.Fatalf("a reply had %d tokens", len(delays))
	}
	return delays
}

// copyTo prints an address on loopback, and joins each connection there to one with target.
func copyTo(target string) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Println(listener.Addr())
	for {
		near, err := listener.Accept()
		if err != nil {
			return err
		}
		far, err := net.Dial("tcp", target)
		if err != nil {
			return err
		}
		// Hiding the sockets' own methods makes the bytes pass through this process, as a relay's must.
		go func() { _, _ = io.Copy(struct{ io.Writer }{far}, struct{ io.Reader }{near}) }()
		go func() { _, _ = io.Copy(struct{ io.Writer }{near}, struct{ io.Reader }{far}) }()
	}
}
