package robot_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/reachylink/reachy-link/protocol/enrol"
	"github.com/reachylink/reachy-link/relay/agent"
	"github.com/reachylink/reachy-link/relay/auth"
)

const afar = "192.0.2.1"

func (r *relay) invite(name string) (secret string) {
	secret, _, err := auth.Robots{Store: r.Store}.Invite(r.t.Context(), name)
	must(r.t, err)
	return secret
}

func (r *relay) redeem(secret, token string) (status int) {
	body := fmt.Sprintf(`{"secret":%q,"token":%q}`, secret, token)
	answer := httptest.NewRecorder()
	r.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, "/desktop-robot/join", strings.NewReader(body)))
	return answer.Code
}

func (r *relay) enrol(name string) (token string) {
	r.t.Helper()
	token = enrol.Token(name, [32]byte{1})
	if status := r.redeem(r.invite(name), token); status != http.StatusNoContent {
		r.t.Fatalf("joining gave %d", status)
	}
	return token
}

func (r *relay) greet(from, token, sessionID string) *peer {
	p := r.dial(dialing{from: from, query: "?token=" + token})
	p.send(`{"type":"hello","sessionId":%q}`, sessionID)
	return p
}

func TestACodeLetsOneRobotInAndExpires(t *testing.T) {
	withRelay(t, `{}`, func(t *testing.T, r *relay) {
		secret := r.invite("kitchen")
		if status := r.redeem(secret, enrol.Token("hall", [32]byte{})); status != http.StatusUnauthorized {
			t.Errorf("under another name the code gave %d", status)
		}
		statuses := make([]int, 10)
		token := func(i int) string { return enrol.Token("kitchen", [32]byte{byte(i)}) }
		var racing sync.WaitGroup
		for i := range statuses {
			racing.Go(func() { statuses[i] = r.redeem(secret, token(i)) })
		}
		racing.Wait()
		winner := slices.Index(statuses, http.StatusNoContent)
		if winner < 0 || slices.Contains(statuses[winner+1:], http.StatusNoContent) {
			t.Fatalf("ten robots with one code got %v", statuses)
		}
		if status := r.redeem(secret, token(winner)); status != http.StatusNoContent {
			t.Errorf("the robot that missed its answer got %d", status)
		}
		r.greet(afar, token(winner), "any").expect("welcome kitchen")
		r.greet(afar, token(winner+1), "").expect("close 4001")

		late := r.invite("hall")
		time.Sleep(auth.CodeLifetime)
		if status := r.redeem(late, enrol.Token("hall", [32]byte{})); status != http.StatusUnauthorized {
			t.Errorf("an expired code gave %d", status)
		}
	})
}

func TestOnceARobotIsEnrolledThisMachineNeedsACredentialToo(t *testing.T) {
	withRelay(t, `{}`, func(_ *testing.T, r *relay) {
		r.join("before")
		r.invite("kitchen")
		r.greet("", "", "after").expect("close 4001")
	})
	withRelay(t, `{serve: {bind: "0.0.0.0"}}`, func(_ *testing.T, r *relay) { r.greet("", "", "r").expect("close 4001") })
	withRelay(t, `{auth: {allowAnonymous: true}}`, func(_ *testing.T, r *relay) {
		r.enrol("kitchen")
		r.join("guest")
		r.greet("", "", "Kitchen").expect("close 4001")
	})
}

func TestEnrolledRobotsTakeNoneOfTheSharedPlacesAndGoByTheirNames(t *testing.T) {
	withRelay(t, `{auth: {token: "t"}, session: {maxSessions: 1}, dmPolicy: "allowlist", allowFrom: ["kitchen"]}`, func(_ *testing.T, r *relay) {
		kitchen := r.greet(afar, r.enrol("kitchen"), "x")
		kitchen.expect("welcome kitchen")
		r.greet(afar, "t", "one").expect("welcome one")
		r.greet(afar, "t", "two").expect("close 4002")
		hall := r.greet(afar, r.enrol("hall"), "kitchen")
		hall.expect("welcome hall")
		hall.say("Hi.")
		hall.expect("error This sender is not on the allowlist.")
		kitchen.expectEcho()
	})
}

func TestRevokingEndsTheSessionItsRunAndASocketThatWaits(t *testing.T) {
	withRelay(t, `{auth: {allowAnonymous: true}}`, func(t *testing.T, r *relay) {
		ended := make(chan struct{})
		r.reply = func(ctx context.Context, _ agent.Turn, _ agent.Listener) error {
			<-ctx.Done()
			close(ended)
			return ctx.Err()
		}
		token := r.enrol("kitchen")
		live, waiting := r.dial(dialing{query: "?token=" + token}), r.dial(dialing{query: "?token=" + token})
		live.send(`{"type":"hello","features":["resume"]}`)
		live.say("Hi.")
		live.Received()
		r.Recheck("kitchen")
		live.expect()

		start := time.Now()
		must(t, auth.Robots{Store: r.Store}.Revoke(t.Context(), "kitchen"))
		r.Recheck("kitchen")
		live.expect("close 4001")
		if <-ended; time.Since(start) > 0 || len(r.online()) > 0 {
			t.Errorf("the run ended after %v, and the fleet has %d", time.Since(start), len(r.online()))
		}
		waiting.send(`{"type":"hello"}`)
		waiting.expect("close 4001")
		r.greet(afar, token, "guest").expect("close 4001")
	})
}

func TestGuessesAreRateLimitedButShutNoEnrolledRobotOut(t *testing.T) {
	withRelay(t, `{auth: {token: "t"}}`, func(t *testing.T, r *relay) {
		token, secret := r.enrol("kitchen"), r.invite("hall")
		for range 2 * auth.FailureBurst {
			r.greet("192.0.2.2", "stale", "r").expect("close 4001")
		}
		for i := range auth.FailureBurst {
			r.greet(afar, fmt.Sprint(i), "r").expect("close 4001")
			r.redeem("wrong", enrol.Token("hall", [32]byte{}))
		}
		r.greet(afar, "t", "r").expect("close 1013")
		r.greet(afar, token, "").expect("welcome kitchen")
		r.greet("192.0.2.2", "t", "other").expect("welcome other")
		if status := r.redeem(secret, enrol.Token("hall", [32]byte{})); status != http.StatusTooManyRequests {
			t.Errorf("after many wrong codes a join gave %d", status)
		}
		time.Sleep(auth.FailureEvery)
		r.greet(afar, "t", "r").expect("welcome r")
		if status := r.redeem(secret, enrol.Token("hall", [32]byte{})); status != http.StatusNoContent {
			t.Errorf("after a pause a join gave %d", status)
		}
	})
}
