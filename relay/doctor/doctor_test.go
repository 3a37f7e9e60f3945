package doctor

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reachylink/reachy-link/e2e/rig"
	"github.com/reachylink/reachy-link/internal/settings"
	"github.com/reachylink/reachy-link/relay/config"
)

func load(t *testing.T, own settings.Tree) *config.Config {
	own["stateDir"] = rig.TempDir(t)
	cfg, err := config.FromTree(settings.Tree{"relay": own}, "", nil)
	rig.Check(t, err)
	return cfg
}

func TestACheckIsGivenHalfAMinute(t *testing.T) {
	defer func(usual []check) { checks = usual }(checks)
	checks = []check{{vital: true, run: func(ctx context.Context, _ patient) []finding {
		<-ctx.Done()
		return []finding{failed.about("patience", "it ran out")}
	}}}
	cfg := load(t, settings.Tree{})
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		if err := Run(t.Context(), cfg, io.Discard); !errors.Is(err, ErrUnwell) || time.Since(start) != 30*time.Second {
			t.Errorf("after %v it gave %v", time.Since(start), err)
		}
	})
}

// The turn goes over real sockets, so its time is made to run out once the model has the question.
func TestATurnThatRunsOutOfTimeNamesTheLimit(t *testing.T) {
	ctx, expire := context.WithCancelCause(t.Context())
	defer expire(nil)
	url := rig.Serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		expire(context.DeadlineExceeded)
		<-r.Context().Done()
	}))
	cfg := load(t, settings.Tree{"runtime": settings.Tree{"kind": "openai", "url": url, "model": "slow"}})
	if found := checkTurn(ctx, patient{Config: cfg}); found[0].level != failed || !strings.Contains(found[0].text, "no answer came within 3m0s") {
		t.Errorf("got %v", found)
	}
}
