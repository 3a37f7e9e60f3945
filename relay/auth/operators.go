package auth

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/reachylink/reachy-link/relay/store"
)

// FirstAdmin names the account that a new relay makes for its owner.
const FirstAdmin = "admin"

var (
	// ErrBadAccount wraps the reason why an account cannot be made.
	ErrBadAccount = errors.New("cannot add the operator")

	operatorName = regexp.MustCompile(`^[a-z0-9][a-z0-9._@-]{0,63}$`)
)

// Operators keeps the accounts and checks their secrets.
type Operators struct{ Store *store.Store }

func account(o *store.Operator) Account { return Account{o.Name, Role(o.Role), o.Robots, o.Since} }

func tidy(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// Add makes an account and returns its token, which is not kept.
func (o Operators) Add(ctx context.Context, a Account) (token string, err error) {
	a.Name, a.Role = tidy(a.Name), Role(tidy(string(a.Role)))
	robots := make([]string, len(a.Robots))
	for i, robot := range a.Robots {
		robots[i] = strings.TrimPrefix(strings.TrimSpace(robot), "@") // as the command line writes a group
	}
	switch {
	case !operatorName.MatchString(a.Name):
		return "", fmt.Errorf("%w: a name has up to 64 letters, digits and . _ @ -, and starts with a letter or digit", ErrBadAccount)
	case !slices.Contains(Roles, a.Role):
		return "", fmt.Errorf("%w: the role %.32q is not one of %q", ErrBadAccount, a.Role, Roles)
	case a.Role == RoleAdmin && len(robots) > 0:
		return "", fmt.Errorf("%w: an admin reaches every robot", ErrBadAccount)
	case slices.Contains(robots, ""):
		return "", fmt.Errorf("%w: the list of robots has an empty name", ErrBadAccount)
	case slices.ContainsFunc(robots, func(robot string) bool { return tidy(robot) == "all" }):
		return "", fmt.Errorf("%w: to reach all robots, give no list of them", ErrBadAccount)
	}
	err = o.Store.ChangeOperator(ctx, a.Name, func(old *store.Operator) (*store.Operator, error) {
		if old != nil {
			return nil, fmt.Errorf("%w: %s exists; revoke it first to replace its token", ErrBadAccount, a.Name)
		}
		made := &store.Operator{Name: a.Name, Role: string(a.Role), Robots: robots, Since: time.Now()}
		token = issue(made, Token)
		return made, nil
	})
	return token, err
}

// List returns the accounts by name.
func (o Operators) List(ctx context.Context) ([]Account, error) {
	all, err := o.Store.Operators(ctx)
	accounts := make([]Account, len(all))
	for i := range all {
		accounts[i] = account(&all[i])
	}
	return accounts, err
}

// Revoke removes an account with all its secrets.
func (o Operators) Revoke(ctx context.Context, name string) error {
	return o.change(ctx, name, func(*store.Operator) (*store.Operator, error) { return nil, nil })
}

func (o Operators) change(ctx context.Context, name string, change func(*store.Operator) (*store.Operator, error)) error {
	if name = tidy(name); !operatorName.MatchString(name) {
		return store.ErrNoSuchOperator
	}
	return o.Store.ChangeOperator(ctx, name, func(old *store.Operator) (*store.Operator, error) {
		if old == nil {
			return nil, store.ErrNoSuchOperator
		}
		return change(old)
	})
}
