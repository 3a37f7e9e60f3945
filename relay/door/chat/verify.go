package chat

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/reachylink/reachy-link/protocol/chat"
	"github.com/reachylink/reachy-link/relay/config"
)

// Limits on the calls to the auth service.
const (
	maxVerifying   = 2048
	maxAnswerBytes = 1 << 20
)

// The codes of a failure, unless the service gives one of its own.
const (
	codeRefused     = "auth_failed"
	codeTimeout     = "timeout"
	codeUnavailable = "service_unavailable"
)

// A verifier asks the auth service whose a token is.
type verifier struct {
	config.ChatAuth
	client *http.Client
	calls  *semaphore.Weighted
}

func newVerifier(settings config.ChatAuth, dial func(context.Context, string, string) (net.Conn, error)) *verifier {
	// Tokens go to the endpoint alone: through no proxy, and after no redirect.
	return &verifier{settings, &http.Client{
		Transport:     &http.Transport{DialContext: dial, MaxIdleConnsPerHost: 32, IdleConnTimeout: 3 * time.Second},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, semaphore.NewWeighted(maxVerifying)}
}

type user struct{ UserID, Username chat.ID }

// A failure's why holds nothing that the service wrote, which might repeat the token.
type failure struct{ code, why string }

func (v *verifier) verify(ctx context.Context, query url.Values) (user, *failure) {
	if !v.calls.TryAcquire(1) {
		return user{}, &failure{codeUnavailable, fmt.Sprintf("%d clients already wait for the auth service", maxVerifying)}
	}
	defer v.calls.Release(1)
	ctx, cancel := context.WithTimeout(ctx, v.Timeout.Duration())
	defer cancel()

	status, body, err := v.post(ctx, query)
	if len(body) > maxAnswerBytes {
		return user{}, &failure{codeUnavailable, fmt.Sprintf("the auth service answered with over %d MiB", maxAnswerBytes>>20)}
	}
	if err == nil {
		return judge(status, body)
	}
	if ctx.Err() != nil {
		return user{}, &failure{codeTimeout, "the auth service did not answer within auth.timeout"}
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // without the endpoint, which may hold a key
	}
	return user{}, &failure{codeUnavailable, "the auth service at auth.endpoint cannot be reached: " + err.Error()}
}

func (v *verifier) post(ctx context.Context, query url.Values) (status int, body []byte, err error) {
	params := make(map[string]string, len(query)+1)
	for name := range query {
		params[name] = query.Get(name)
	}
	params["tokenType"] = cmp.Or(params["tokenType"], "local")
	body, _ = json.Marshal(params) // strings always encode
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, v.Endpoint, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := v.client.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes+1))
	return response.StatusCode, body, err
}

func judge(status int, body []byte) (user, *failure) {
	var answer struct {
		Success bool
		Data    user
		Error   any
	}
	err := json.Unmarshal(bytes.TrimPrefix(body, []byte("\ufeff")), &answer)
	code, _ := answer.Error.(string)
	id := answer.Data.UserID.Text
	switch {
	case err != nil && status != http.StatusUnauthorized && status != http.StatusForbidden:
		return user{}, &failure{codeUnavailable, fmt.Sprintf("the auth service answered %d, but not with the expected JSON", status)}
	case status/100 != 2 || !answer.Success:
		return user{}, &failure{fmt.Sprintf("%.100s", cmp.Or(code, codeRefused)), fmt.Sprintf("the auth service refused its token (status %d)", status)}
	case strings.TrimSpace(id) == "" || !isID(id) || strings.HasPrefix(id, guestMark):
		return user{}, &failure{codeRefused, "the auth service gave no usable data.userId"}
	}
	return answer.Data, nil
}
