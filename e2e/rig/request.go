package rig

import (
	"io"
	"net/http"
	"strings"
)

// Request calls a relay over HTTP with an operator's token. The body is JSON, or empty.
func Request(t T, method, url, token, body string) (status int, answer []byte) {
	t.Helper()
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	Check(t, err)
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
	response, err := http.DefaultClient.Do(request)
	Check(t, err)
	defer response.Body.Close()
	answer, err = io.ReadAll(response.Body)
	Check(t, err)
	return response.StatusCode, answer
}
