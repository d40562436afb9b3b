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
	// Mail is nil while opt-in email is off.
	Mail Mail
}

// Mail is the ledger of opt-in email.
type Mail interface {
	// Admit records the mail that readers with a row for the event have asked for.
	Admit(ctx context.Context, e *event.Record, k *kind.Kind, readers []recipient.Recipient) error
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
	var readers []recipient.Recipient
	for _, id := range kept {
		r, err := recipient.Decode(id, found[d.Recipients.Ref(id)])
		if err != nil {
			return 0, err
		}
		if (!r.Inactive || k.Mandatory) && (to.Capability == "" || scope.Holds(found[d.Scopes.MemberRef(e.Scope, id)], to.Capability)) {
			readers = append(readers, r)
		}
	}
	err = dynamo.Each(ctx, readers, func(ctx context.Context, reader recipient.Recipient) error {
		return d.Rows.Insert(ctx, e, reader.ID)
	})
	// Mail is admitted before the caller records its progress, so none is missed.
	if err == nil && d.Mail != nil && k.Category != "" {
		err = d.Mail.Admit(ctx, e, k, readers)
	}
	return len(readers), err
}
