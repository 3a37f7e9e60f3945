package chat

import (
	"bytes"
	"strings"
	"testing"
)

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
