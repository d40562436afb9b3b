package capture

import (
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/belfry-notify/belfry/shared/internal/intake"
)

// Recipient is all that Belfry knows of a person. It replaces what was said before.
type Recipient struct {
	ID   string
	Name string
	// Emails all get security notices.
	Emails   []string
	Inactive bool
	// Version is the app's own count of this recipient's changes. Items arrive
	// in any order, so one that is not newer than the last is ignored.
	Version int64
}

// Scope is a project, team or other place that events happen in.
type Scope struct {
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
	// Deleted makes the scope's notices unavailable, until a later version is not.
	Deleted bool `json:"deleted,omitempty"`
	// Version is as for a Recipient.
	Version int64 `json:"version"`
}

// Member is a recipient's place in a scope.
type Member struct {
	Scope        string   `json:"scope"`
	Recipient    string   `json:"recipient"`
	Capabilities []string `json:"capabilities,omitempty"`
	Removed      bool     `json:"removed,omitempty"`
	// Version is as for a Recipient. It must go on rising after a removal.
	Version int64 `json:"version"`
}

// Recipient records a change to a recipient.
func (in Intake) Recipient(r Recipient) (types.TransactWriteItem, error) {
	body := map[string]any{"id": r.ID, "name": r.Name, "emails": r.Emails, "active": !r.Inactive, "version": r.Version}
	return in.item(intake.Recipient, body, new(intake.RecipientChange))
}

// Scope records a change to a scope.
func (in Intake) Scope(s Scope) (types.TransactWriteItem, error) {
	return in.item(intake.Scope, s, new(intake.ScopeChange))
}

// Member records a grant, a change of capabilities or a removal.
func (in Intake) Member(m Member) (types.TransactWriteItem, error) {
	return in.item(intake.Member, m, new(intake.MemberChange))
}
