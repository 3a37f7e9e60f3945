package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/reachylink/reachy-link/relay/store"
)

// A SecretKind is a sort of operator's secret, and starts its text. A secret is
// its kind, the operator's name and 130 random bits, with underscores between.
// It cannot be guessed, so a fast hash is enough to store.
type SecretKind string

// The kinds of secret.
const (
	Token   SecretKind = "rlt" // for programs; lasts until it is revoked
	Link    SecretKind = "rll" // signs in once
	Session SecretKind = "rls" // a browser's cookie
)

// Limits on credentials.
const (
	LinkLifetime    = 24 * time.Hour
	SessionLifetime = 14 * 24 * time.Hour
	// maxOfAKind is how many links or sessions one operator has. The oldest gives way.
	maxOfAKind = 64
	// recheck is how soon a stream notices that its credential has gone. It asks
	// the store, so that it makes no difference which process revoked it.
	recheck = 250 * time.Millisecond
)

// ErrBadSecret refuses a secret, without saying what is wrong with it.
var ErrBadSecret = errors.New("that token or link is wrong, used, expired or revoked")

// NewLink returns a secret with which an operator can sign in once.
func (o Operators) NewLink(ctx context.Context, name string) (link string, err error) {
	err = o.change(ctx, name, func(operator *store.Operator) (*store.Operator, error) {
		link = issue(operator, Link)
		return operator, nil
	})
	return link, err
}

// FirstLink returns a link for FirstAdmin, whom it makes if need be, as long as
// no admin has ever had a way in. After that it returns "".
func (o Operators) FirstLink(ctx context.Context) (link string, err error) {
	all, err := o.Store.Operators(ctx)
	settled := slices.ContainsFunc(all, func(operator store.Operator) bool {
		onlyInvited := len(operator.Credentials) > 0 &&
			!slices.ContainsFunc(operator.Credentials, func(c store.Credential) bool { return c.Kind != string(Link) })
		return (Role(operator.Role) == RoleAdmin || operator.Name == FirstAdmin) && !onlyInvited
	})
	if err != nil || settled {
		return "", err
	}
	err = o.Store.ChangeOperator(ctx, FirstAdmin, func(old *store.Operator) (*store.Operator, error) {
		admin := cmp.Or(old, &store.Operator{Name: FirstAdmin, Role: string(RoleAdmin), Since: time.Now()})
		link = issue(admin, Link)
		return admin, nil
	})
	return link, err
}

// SignIn trades a link, which it uses up, or a token for a session.
func (o Operators) SignIn(ctx context.Context, secret string) (a Account, session string, err error) {
	secret = strings.TrimSpace(secret)
	kind, name := parseSecret(secret)
	if kind != Token {
		kind = Link
	}
	// Reading first keeps strangers from costing a write.
	if a, err = o.Check(ctx, kind, secret); err != nil {
		return a, "", err
	}
	err = o.change(ctx, name, func(operator *store.Operator) (*store.Operator, error) {
		if !slices.ContainsFunc(operator.Credentials, matches(secret)) {
			return nil, ErrBadSecret
		}
		if kind == Link { // the others may be lying in a log
			operator.Credentials = slices.DeleteFunc(operator.Credentials, func(c store.Credential) bool { return c.Kind == string(Link) })
		}
		session = issue(operator, Session)
		return operator, nil
	})
	return a, session, err
}

// SignOut ends a session.
func (o Operators) SignOut(ctx context.Context, session string) error {
	_, name := parseSecret(session)
	return o.change(ctx, name, func(operator *store.Operator) (*store.Operator, error) {
		operator.Credentials = slices.DeleteFunc(operator.Credentials, matches(session))
		return operator, nil
	})
}

// Check returns the account of a secret, which must be of that kind.
func (o Operators) Check(ctx context.Context, want SecretKind, secret string) (Account, error) {
	kind, name := parseSecret(secret)
	if kind != want || !operatorName.MatchString(name) {
		return Account{}, ErrBadSecret
	}
	operator, err := o.Store.Operator(ctx, name)
	switch {
	case err != nil:
		return Account{}, err
	case operator == nil || !slices.ContainsFunc(operator.Credentials, matches(secret)):
		return Account{}, ErrBadSecret
	}
	return account(operator), nil
}

// While returns a context that also ends once the secret no longer passes Check.
func (o Operators) While(ctx context.Context, kind SecretKind, secret string) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		for tick := time.Tick(recheck); ; {
			select {
			case <-ctx.Done():
				return
			case <-tick:
				if _, err := o.Check(ctx, kind, secret); err != nil {
					cancel(err)
				}
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}

func parseSecret(secret string) (kind SecretKind, name string) {
	prefix, rest, _ := strings.Cut(secret, "_")
	return SecretKind(prefix), rest[:max(strings.LastIndex(rest, "_"), 0)]
}

func hash(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

func expired(c store.Credential) bool { return !c.Expires.IsZero() && !time.Now().Before(c.Expires) }

func matches(secret string) func(store.Credential) bool {
	offered := hash(secret)
	return func(c store.Credential) bool { return subtle.ConstantTimeCompare(c.Hash, offered) == 1 && !expired(c) }
}

// issue adds a new credential to an operator, and returns its secret.
func issue(operator *store.Operator, kind SecretKind) string {
	secret := string(kind) + "_" + operator.Name + "_" + rand.Text()
	fresh := store.Credential{Kind: string(kind), Hash: hash(secret)}
	switch kind {
	case Link:
		fresh.Expires = time.Now().Add(LinkLifetime)
	case Session:
		fresh.Expires = time.Now().Add(SessionLifetime)
	}
	kept, alike := []store.Credential{fresh}, 1 // newest first
	for _, c := range operator.Credentials {
		if c.Kind == fresh.Kind {
			alike++
		}
		if !expired(c) && (c.Kind != fresh.Kind || alike <= maxOfAKind) {
			kept = append(kept, c)
		}
	}
	operator.Credentials = kept
	return secret
}
