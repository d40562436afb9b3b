// Package scope keeps scopes and their members, from which readers' authority comes.
package scope

import (
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/expression"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/belfry-notify/belfry/shared/internal/dynamo"
	"github.com/belfry-notify/belfry/shared/internal/recipient"
	"github.com/belfry-notify/belfry/shared/internal/wire"
)

const (
	maxName         = 200
	maxCapabilities = 50
	// AnyMember is the requirement that every member meets.
	AnyMember = "member"
)

// Scope is a project, team or other place that events happen in. A deleted one
// stays as a tombstone, so that an older change cannot bring it back.
type Scope struct {
	ID      wire.ID `json:"id" dynamodbav:"id"`
	Name    string  `json:"name,omitempty" dynamodbav:"name,omitempty"`
	Deleted bool    `json:"deleted,omitempty" dynamodbav:"deleted,omitempty"`
	Version *int64  `json:"version,omitempty" dynamodbav:"version,omitempty"`
}

// Member is a recipient's place in a scope. A removed one stays as a tombstone.
type Member struct {
	Scope        wire.ID   `json:"scope" dynamodbav:"scope"`
	Recipient    wire.ID   `json:"recipient" dynamodbav:"recipient"`
	Capabilities []wire.ID `json:"capabilities,omitempty" dynamodbav:"capabilities,omitempty"`
	Removed      bool      `json:"removed,omitempty" dynamodbav:"removed,omitempty"`
	Version      *int64    `json:"version,omitempty" dynamodbav:"version,omitempty"`
}

// Normalize checks the scope.
func (s *Scope) Normalize() error {
	if err := s.ID.Check("id"); err != nil {
		return err
	}
	return wire.CheckText("name", s.Name, maxName)
}

// Normalize checks the member.
func (m *Member) Normalize() (err error) {
	if err := m.Scope.Check("scope"); err != nil {
		return err
	}
	if err := m.Recipient.Check("recipient"); err != nil {
		return err
	}
	m.Capabilities, err = wire.Set("capabilities", m.Capabilities, maxCapabilities)
	return err
}

// Holds reports whether the member stored in item, if any, meets a
// requirement: AnyMember or a capability.
func Holds(item dynamo.Item, requirement wire.ID) bool {
	var m Member
	if item == nil || dynamo.Decode(item, &m) != nil || m.Removed {
		return false
	}
	return requirement == AnyMember || slices.Contains(m.Capabilities, requirement)
}

// Deleted reports whether item is the tombstone of a scope.
func Deleted(item dynamo.Item) bool {
	var s Scope
	return item != nil && dynamo.Decode(item, &s) == nil && s.Deleted
}

// Store keeps scopes and members in the directory.
type Store struct {
	DB    *dynamo.DB
	Table string
}

// Ref locates a scope.
func (s *Store) Ref(id wire.ID) dynamo.Ref {
	return dynamo.Ref{Table: s.Table, PK: "scope#" + string(id), SK: "scope"}
}

func (s *Store) listing(id wire.ID) recipient.Listing {
	return recipient.Listing{Table: s.Table, Name: "members#" + string(id)}
}

// MemberRef locates a member.
func (s *Store) MemberRef(id, member wire.ID) dynamo.Ref { return s.listing(id).Ref(member) }

// Members reads a scope's members, removed ones too, as Listing.Read does.
func (s *Store) Members(ctx context.Context, id wire.ID, r recipient.Range, limit int) (_ []Member, rest recipient.Range, _ error) {
	items, rest, err := s.listing(id).Read(ctx, s.DB, r, limit)
	if err != nil {
		return nil, rest, err
	}
	members, err := decodeMembers(items)
	return members, rest, err
}

func decodeMembers(items []dynamo.Item) ([]Member, error) {
	members := make([]Member, len(items))
	for i, item := range items {
		if err := dynamo.Decode(item, &members[i]); err != nil {
			return nil, err
		}
	}
	return members, nil
}

// Memberships lists a person's places in scopes, removed ones too. It can lag.
func (s *Store) Memberships(ctx context.Context, person wire.ID) ([]Member, error) {
	items, err := s.DB.Query(ctx, dynamo.Query{Table: s.Table, Index: "memberships", Where: expression.Key("recipient").Equal(expression.Value(person)), Stale: true})
	if err != nil {
		return nil, fmt.Errorf("list a person's scopes: %w", err)
	}
	return decodeMembers(items)
}

// Put saves or deletes a scope unless its version is stale, and returns what stands.
func (s *Store) Put(ctx context.Context, scope Scope) (stands Scope, err error) {
	if err := scope.Normalize(); err != nil {
		return stands, err
	}
	err = s.putNewer(ctx, s.Ref(scope.ID), dynamo.Assign(scope, "name", "deleted"), scope.Version, &stands)
	return stands, err
}

// PutMember saves or removes a member unless its version is stale, and returns what stands.
func (s *Store) PutMember(ctx context.Context, m Member) (Member, error) {
	return s.saveMember(ctx, m, "capabilities", "removed")
}

// MergeMember is PutMember that keeps the capabilities if m's are nil.
func (s *Store) MergeMember(ctx context.Context, m Member) (Member, error) {
	if m.Removed || m.Capabilities != nil {
		return s.PutMember(ctx, m)
	}
	return s.saveMember(ctx, m, "removed")
}

func (s *Store) saveMember(ctx context.Context, m Member, replaced ...string) (stands Member, err error) {
	if err := m.Normalize(); err != nil {
		return stands, err
	}
	err = s.putNewer(ctx, s.MemberRef(m.Scope, m.Recipient), dynamo.Assign(m, replaced...), m.Version, &stands)
	return stands, err
}

func (s *Store) putNewer(ctx context.Context, ref dynamo.Ref, update expression.UpdateBuilder, version *int64, stands any) error {
	newer := dynamo.Always
	if stored := expression.Name("version"); version != nil {
		newer = stored.AttributeNotExists().Or(stored.LessThan(expression.Value(*version)))
	}
	item, err := s.DB.Swap(ctx, dynamo.Update(s.Table, ref.Key(), update, newer), types.ReturnValueAllNew)
	if obstacle, stale := dynamo.Refused(err, 0); stale {
		item, err = obstacle, nil
	}
	if err != nil {
		return fmt.Errorf("save a scope or member: %w", err)
	}
	return dynamo.Decode(item, stands)
}
