package intake

import (
	"cmp"

	"github.com/belfry-notify/belfry/shared/internal/problem"
	"github.com/belfry-notify/belfry/shared/internal/recipient"
	"github.com/belfry-notify/belfry/shared/internal/scope"
	"github.com/belfry-notify/belfry/shared/internal/wire"
)

// Body is what an item's JSON stands for: an event, a command, or one of the
// changes below.
type Body interface {
	Normalize() error
}

// Parse fills body from an item's JSON, and checks it.
func Parse(text []byte, body Body) error {
	if err := wire.Decode(text, body); err != nil {
		return err
	}
	return body.Normalize()
}

// RecipientChange is the body of a Recipient item.
type RecipientChange struct {
	ID wire.ID `json:"id"`
	recipient.Profile
}

// ScopeChange is the body of a Scope item.
type ScopeChange struct{ scope.Scope }

// MemberChange is the body of a Member item.
type MemberChange struct{ scope.Member }

// Normalize checks the change.
func (c *RecipientChange) Normalize() error {
	return cmp.Or(c.ID.Check("id"), c.Profile.Normalize(), versioned(c.Version))
}

// Normalize checks the change.
func (c *ScopeChange) Normalize() error { return cmp.Or(c.Scope.Normalize(), versioned(c.Version)) }

// Normalize checks the change.
func (c *MemberChange) Normalize() error { return cmp.Or(c.Member.Normalize(), versioned(c.Version)) }

func versioned(version *int64) error {
	if version == nil || *version < 1 {
		return problem.InvalidField.At("version", "must be 1 or more, and rise with every change, because items arrive in any order")
	}
	return nil
}
