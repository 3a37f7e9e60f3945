package auth_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reachylink/reachy-link/relay/auth"
	"github.com/reachylink/reachy-link/relay/store/storetest"
)

// withAda runs test on fake time, with one operator.
func withAda(t *testing.T, test func(t *testing.T, operators auth.Operators, token string)) {
	synctest.Test(t, func(t *testing.T) {
		operators := auth.Operators{Store: storetest.New(t)}
		token, err := operators.Add(t.Context(), auth.Account{Name: " Ada_1 ", Role: "Operator"})
		expectError(t, err, nil)
		test(t, operators, token)
	})
}

func expectError(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got the error %v, want %v", got, want)
	}
}

func TestATokenIsStoredOnlyAsAHash(t *testing.T) {
	withAda(t, func(t *testing.T, operators auth.Operators, token string) {
		account, err := operators.Check(t.Context(), auth.Token, token)
		if err != nil || account.Name != "ada_1" || !account.Can(auth.RoleOperator) || account.Can(auth.RoleAdmin) {
			t.Fatalf("got %+v, %v", account, err)
		}
		stored, _ := operators.Store.Operators(t.Context())
		if text, _ := json.Marshal(stored); bytes.Contains(text, []byte(token[len(token)-20:])) {
			t.Errorf("the store holds the token: %s", text)
		}
		for _, wrong := range []string{"", "rlt_", "rlt_ada_1_", token + "A", strings.Replace(token, "rlt", "rls", 1)} {
			_, err := operators.Check(t.Context(), auth.Token, wrong)
			expectError(t, err, auth.ErrBadSecret)
		}
		_, err = operators.Check(t.Context(), auth.Session, token)
		expectError(t, err, auth.ErrBadSecret)
	})
}

func TestBadAccountsAreRefused(t *testing.T) {
	withAda(t, func(t *testing.T, operators auth.Operators, _ string) {
		for _, account := range []auth.Account{
			{Name: "ADA_1", Role: auth.RoleAdmin},
			{Name: "two words", Role: auth.RoleViewer},
			{Name: "b", Role: "owner"},
			{Name: "b", Role: auth.RoleAdmin, Robots: []string{"kitchen"}},
			{Name: "b", Role: auth.RoleViewer, Robots: []string{" "}},
		} {
			_, err := operators.Add(t.Context(), account)
			expectError(t, err, auth.ErrBadAccount)
		}
	})
}

func TestALinkSignsInOnceAndExpires(t *testing.T) {
	withAda(t, func(t *testing.T, operators auth.Operators, _ string) {
		link, _ := operators.NewLink(t.Context(), "ada_1")
		_, session, err := operators.SignIn(t.Context(), link)
		expectError(t, err, nil)
		_, _, err = operators.SignIn(t.Context(), link)
		expectError(t, err, auth.ErrBadSecret)

		late, _ := operators.NewLink(t.Context(), "ada_1")
		time.Sleep(auth.LinkLifetime)
		_, _, err = operators.SignIn(t.Context(), late)
		expectError(t, err, auth.ErrBadSecret)

		_, err = operators.Check(t.Context(), auth.Session, session)
		expectError(t, err, nil)
		time.Sleep(auth.SessionLifetime)
		_, err = operators.Check(t.Context(), auth.Session, session)
		expectError(t, err, auth.ErrBadSecret)
	})
}

func TestTheFirstLinkIsOfferedUntilAnAdminHasComeIn(t *testing.T) {
	withAda(t, func(t *testing.T, operators auth.Operators, _ string) {
		_, _ = operators.FirstLink(t.Context())
		link, _ := operators.FirstLink(t.Context())
		account, session, err := operators.SignIn(t.Context(), link)
		if err != nil || !account.Can(auth.RoleAdmin) {
			t.Fatalf("got %+v, %v", account, err)
		}
		expectError(t, operators.SignOut(t.Context(), session), nil)
		if link, _ := operators.FirstLink(t.Context()); link != "" {
			t.Error("a link was offered again")
		}
	})
}

func TestRevokingEndsWhatIsUnderWay(t *testing.T) {
	withAda(t, func(t *testing.T, operators auth.Operators, token string) {
		_, session, _ := operators.SignIn(t.Context(), token)
		stream, stop := operators.While(t.Context(), auth.Session, session)
		defer stop()
		time.Sleep(time.Minute)
		expectError(t, stream.Err(), nil)
		expectError(t, operators.Revoke(t.Context(), "Ada_1"), nil)
		time.Sleep(300 * time.Millisecond)
		if stream.Err() == nil {
			t.Error("the stream outlived its operator")
		}
	})
}

func TestTheOldestOfTooManySessionsEnds(t *testing.T) {
	withAda(t, func(t *testing.T, operators auth.Operators, token string) {
		var sessions [65]string
		for i := range sessions {
			_, sessions[i], _ = operators.SignIn(t.Context(), token)
		}
		_, err := operators.Check(t.Context(), auth.Session, sessions[0])
		expectError(t, err, auth.ErrBadSecret)
		_, err = operators.Check(t.Context(), auth.Session, sessions[1])
		expectError(t, err, nil)
	})
}
