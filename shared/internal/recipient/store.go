package recipient

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/belfry-notify/belfry/shared/internal/dynamo"
	"github.com/belfry-notify/belfry/shared/internal/wire"
)

// Store keeps recipients in the directory. Its errors never name one, because
// an ID may itself be an address.
type Store struct {
	DB    *dynamo.DB
	Table string
	Now   func() time.Time
}

// Ref locates a recipient, for a caller that reads many in a batch.
func (s *Store) Ref(id wire.ID) dynamo.Ref {
	return dynamo.Ref{Table: s.Table, PK: "recipient#" + string(id), SK: "profile"}
}

// Decode reads a recipient's item, which is nil if they are not registered.
func Decode(id wire.ID, item dynamo.Item) (Recipient, error) {
	r := Recipient{ID: id}
	err := dynamo.Decode(item, &r)
	return r, err
}

// Get returns a recipient, registered or not.
func (s *Store) Get(ctx context.Context, id wire.ID) (Recipient, error) {
	item, err := s.DB.Get(ctx, s.Table, s.Ref(id).Key())
	if err != nil {
		return Recipient{}, fmt.Errorf("read a recipient: %w", err)
	}
	return Decode(id, item)
}

// Put applies a profile unless its version is stale, and returns what stands.
func (s *Store) Put(ctx context.Context, id wire.ID, p Profile) (Recipient, error) {
	if err := cmp.Or(id.Check("id"), p.Normalize()); err != nil {
		return Recipient{}, err
	}
	current, err := s.Get(ctx, id)
	for err == nil {
		if p.Version != nil && current.Version != nil && *p.Version <= *current.Version {
			return current, nil
		}
		next := current.with(p, s.Now())
		update := dynamo.Assign(next, "name", "inactive", "emails", "former")
		err = s.DB.Write(ctx, dynamo.Update(s.Table, s.Ref(id).Key(), update, dynamo.Unchanged(current.Changes)))
		if err == nil {
			return next, nil
		}
		if obstacle, refused := dynamo.Refused(err, 0); refused {
			current, err = Decode(id, obstacle)
		}
	}
	return Recipient{}, fmt.Errorf("save a recipient: %w", err)
}
