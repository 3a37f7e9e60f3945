package console_test

import (
	"net/http"
	"net/http/httptest"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/reachylink/reachy-link/relay/door/console"
)

func get(address, etag string) *httptest.ResponseRecorder {
	request, answer := httptest.NewRequest(http.MethodGet, address, nil), httptest.NewRecorder()
	request.Header.Set("If-None-Match", etag)
	console.Guard(console.Page()).ServeHTTP(answer, request)
	return answer
}

func TestThePageIsServedUnderThePolicyAndOnlyOnce(t *testing.T) {
	header := get("/", "").Header()
	policy := header.Get("Content-Security-Policy")
	if !strings.HasPrefix(header.Get("Content-Type"), "text/html") || header.Get("Cache-Control") != "no-cache" ||
		!strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("the page came with %v", header)
	}
	if again := get("/", header.Get("ETag")).Code; again != http.StatusNotModified {
		t.Errorf("it was sent again, with %d", again)
	}
}

func TestOnlyTheFilesOfThePagesOwnEditionMayBeKept(t *testing.T) {
	kinds := map[string]string{".js": "text/javascript", ".css": "text/css", ".svg": "image/svg"}
	named := regexp.MustCompile(`(?:href|src)="(.*?)"`).FindAllStringSubmatch(get("/", "").Body.String(), -1)
	if len(named) == 0 {
		t.Fatal("the page names no file")
	}
	for _, match := range named {
		own, other := get("/"+match[1], ""), get("/0123456789abcdef/"+path.Base(match[1]), "")
		if header := own.Header(); own.Code != http.StatusOK ||
			!strings.HasPrefix(header.Get("Content-Type"), kinds[path.Ext(match[1])]) || !strings.Contains(header.Get("Cache-Control"), "immutable") {
			t.Errorf("%s came with %d and %v", match[1], own.Code, header)
		}
		if other.Body.String() != own.Body.String() || other.Header().Get("Cache-Control") != "no-store" {
			t.Errorf("another edition of %s came with %d and %v", match[1], other.Code, other.Header())
		}
	}
}

func TestNothingElseIsServed(t *testing.T) {
	for _, address := range []string{"/app.js", "/any/missing.js", "/any/..%2Fconsole.go", "/any/%2E", "/web/"} {
		if got := get(address, ""); got.Code == http.StatusOK || strings.Contains(got.Header().Get("Cache-Control"), "immutable") {
			t.Errorf("%s gave %d", address, got.Code)
		}
	}
}
