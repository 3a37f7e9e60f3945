package chat

import (
	"bytes"
	"strings"
	"testing"

	"github.com/reachylink/reachy-link/relay/config"
)

func TestOneCallTooManyIsRefusedAtOnce(t *testing.T) {
	v := newVerifier(config.ChatAuth{}, nil)
	v.calls.TryAcquire(2048)
	if _, refused := v.verify(t.Context(), nil); refused == nil || !strings.Contains(refused.why, "2048 clients already wait") {
		t.Errorf("got %+v", refused)
	}
}

func FuzzTheAuthServicesAnswer(f *testing.F) {
	for _, seed := range []string{`{"success":true,"data":{"userId":7}}`, `{"success":true,"data":{"userId":"anonymous:a"}}`, `{"success":"true"}`, "<html>"} {
		f.Add(uint16(200), []byte(seed))
		f.Add(uint16(401), []byte(seed))
	}
	f.Fuzz(func(t *testing.T, status uint16, body []byte) {
		who, refused := judge(int(status), body)
		if id := who.UserID.Text; refused == nil &&
			(status/100 != 2 || !bytes.Contains(body, []byte("true")) || id == "" || !isID(id) || strings.HasPrefix(id, guestMark)) {
			t.Errorf("%d %q let %q in", status, body, id)
		}
	})
}
