package fleet

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzResult(f *testing.F) {
	for _, seed := range []string{
		`{"status":"ERROR"}`, `null`, `[]`, `{"image":{"mimeType":"text/html","data":"/9j/4AAQ"}}`, `{"image":{"data":"PGI+"}}`,
		`{"said":"` + strings.Repeat("<", MaxResultBytes/4) + `"}`, "{\"said\":\"\xff\"}",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, object []byte) {
		// The text goes to a model's server, and on WebSockets that close on bad UTF-8.
		result := readResult(object)
		if !json.Valid([]byte(result.Text)) || !utf8.ValidString(result.Text) || len(result.Text) > MaxResultBytes {
			t.Errorf("the model is shown %q", result.Text)
		}
		if p := result.Image; p != nil && (p.MIMEType != http.DetectContentType(p.Data) || !slices.Contains(pictureTypes, p.MIMEType)) {
			t.Errorf("%q passed for %s", p.Data, p.MIMEType)
		}
	})
}
