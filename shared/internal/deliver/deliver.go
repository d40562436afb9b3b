// Package deliver is the only creator of inbox rows and owed notices. All of
// its writes are insert-only under keys that follow from the event, so any
// number of workers can repeat them.
package deliver

import (
	"context"
	"fmt"
	"slices"

	"github.com/belfry-notify/belfry/shared/internal/dynamo"
	"github.com/belfry-notify/belfry/shared/internal/event"
	"github.com/belfry-notify/belfry/shared/internal/inbox"
	"github.com/belfry-notify/belfry/shared/internal/kind"
	"github.com/belfry-notify/belfry/shared/internal/notice"
	"github.com/belfry-notify/belfry/shared/internal/recipient"
	"github.com/belfry-notify/belfry/shared/internal/scope"
	"github.com/belfry-notify/belfry/shared/internal/wire"
)

// Deliverer turns an event into what its recipients are due.
type Deliverer struct {
	DB         *dynamo.DB
	Rows       *inbox.Rows
	Notices    *notice.Store
	Recipients *recipient.Store
	Scopes     *scope.Store
}

// WriteRows gives a row to each of the candidates whom the audience keeps, and
// returns how many that is.
func (d *Deliverer) WriteRows(ctx context.Context, e *event.Record, k *kind.Kind, to event.Audience, candidates []wire.ID) (int, error) {
	kept := slices.DeleteFunc(slices.Clone(candidates), func(id wire.ID) bool {
		_, excepted := slices.BinarySearch(to.Except, id)
		return excepted
	})
	var refs []dynamo.Ref
	for _, id := range kept {
		refs = append(refs, d.Recipients.Ref(id))
		if to.Capability != "" {
			refs = append(refs, d.Scopes.MemberRef(e.Scope, id))
		}
	}
	found, err := d.DB.GetAll(ctx, refs)
	if err != nil {
		return 0, fmt.Errorf("read the recipients of event %s: %w", e.ID, err)
	}
	var readers []wire.ID
	for _, id := range kept {
		r, err := recipient.Decode(id, found[d.Recipients.Ref(id)])
		if err != nil {
			return 0, err
		}
		if (!r.Inactive || k.Mandatory) && (to.Capability == "" || scope.Holds(found[d.Scopes.MemberRef(e.Scope, id)], to.Capability)) {
			readers = append(readers, id)
		}
	}
	return len(readers), dynamo.Each(ctx, readers, func(ctx context.Context, reader wire.ID) error {
		return d.Rows.Insert(ctx, e, reader)
	})
}
