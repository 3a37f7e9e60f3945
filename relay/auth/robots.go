package auth

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"time"

	"github.com/reachylink/reachy-link/protocol/enrol"
	"github.com/reachylink/reachy-link/relay/store"
)

// CodeLifetime is how long a join code lasts.
const CodeLifetime = time.Hour

var (
	// ErrBadRobot wraps the reason why a robot cannot be added.
	ErrBadRobot = errors.New("cannot add the robot")
	// ErrNotEnrolled means that no enrolled robot has that name.
	ErrNotEnrolled = errors.New("no robot of that name is enrolled")
	// ErrBadCode refuses a join code, without saying what is wrong with it.
	ErrBadCode = errors.New("the join code is wrong, used, expired or revoked")
)

// Robots keeps the enrolled robots and checks their credentials.
type Robots struct{ Store *store.Store }

// Enrolled is the identity of the enrolled robot of that name.
func Enrolled(name string) Identity { return Identity{Kind: Robot, ID: name} }

// IsEnrolled reports whether the identity is one robot's own.
func (id Identity) IsEnrolled() bool { return id.Kind == Robot && id.ID != "" }

// RobotName returns a name as it is enrolled.
func RobotName(text string) (string, error) {
	if name := tidy(text); enrol.IsName(name) {
		return name, nil
	}
	return "", fmt.Errorf("%w: a name has up to 32 of a to z, digits, - and _, and starts with a letter or digit", ErrBadRobot)
}

// Invite enrols a robot and returns the secret of its join code. For one that has
// yet to join, the new code replaces the old.
func (r Robots) Invite(ctx context.Context, name string) (secret string, expires time.Time, err error) {
	secret, expires = rand.Text(), time.Now().Add(CodeLifetime)
	return secret, expires, r.Store.ChangeEnrolment(ctx, name, func(e *store.Enrolment) (*store.Enrolment, error) {
		if e == nil {
			e = &store.Enrolment{Name: name, Since: time.Now()}
		}
		if e.Token != nil {
			return nil, fmt.Errorf("%w: %s has joined already; revoke it first to replace its credential", ErrBadRobot, name)
		}
		e.Code = &store.Credential{Hash: hash(secret), Expires: expires}
		return e, nil
	})
}

// Join uses up a code, and returns the robot whose credential the token now is.
func (r Robots) Join(ctx context.Context, request enrol.Request) (name string, err error) {
	join := func(e *store.Enrolment) (*store.Enrolment, error) {
		switch {
		case holds(e, request.Token): // it missed the answer
		case e != nil && e.Code != nil && matches(request.Secret)(*e.Code):
			e.Code, e.Token = nil, hash(request.Token)
		default:
			return nil, ErrBadCode
		}
		return e, nil
	}
	if name = enrol.Holder(request.Token); name == "" {
		return "", ErrBadCode
	}
	// Trying it on a copy first keeps strangers from costing a write.
	e, err := r.Store.Enrolment(ctx, name)
	if err == nil {
		_, err = join(e)
	}
	if err != nil {
		return "", err
	}
	return name, r.Store.ChangeEnrolment(ctx, name, join)
}

func holds(e *store.Enrolment, token string) bool {
	return e != nil && subtle.ConstantTimeCompare(e.Token, hash(token)) == 1
}

// Check returns the robot whose credential token is, or ErrBadSecret.
func (r Robots) Check(ctx context.Context, token string) (*store.Enrolment, error) {
	name := enrol.Holder(token)
	if name == "" {
		return nil, ErrBadSecret
	}
	e, err := r.Store.Enrolment(ctx, name)
	if err == nil && !holds(e, token) {
		return nil, ErrBadSecret
	}
	return e, err
}

// Find returns an enrolled robot, or ErrNotEnrolled.
func (r Robots) Find(ctx context.Context, name string) (*store.Enrolment, error) {
	if name = tidy(name); !enrol.IsName(name) {
		return nil, ErrNotEnrolled
	}
	e, err := r.Store.Enrolment(ctx, name)
	if err == nil && e == nil {
		return nil, ErrNotEnrolled
	}
	return e, err
}

// Revoke removes a robot's credential or code.
func (r Robots) Revoke(ctx context.Context, name string) error {
	return r.Store.ChangeEnrolment(ctx, name, func(e *store.Enrolment) (*store.Enrolment, error) {
		if e == nil {
			return nil, ErrNotEnrolled
		}
		return nil, nil
	})
}
