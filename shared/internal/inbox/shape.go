package inbox

import (
	"context"
	"fmt"
	"time"

	"github.com/belfry-notify/belfry/shared/internal/dynamo"
	"github.com/belfry-notify/belfry/shared/internal/event"
	"github.com/belfry-notify/belfry/shared/internal/kind"
	"github.com/belfry-notify/belfry/shared/internal/scope"
	"github.com/belfry-notify/belfry/shared/internal/wire"
)

const fallbackLabel = "Notification"

// notice is a row together with what its reader may see of it now. Every rule
// about matching and counting reads the item, so none can use what is hidden.
type notice struct {
	row Row
	Shaped
}

// shaper holds what one batched read found out about some rows.
type shaper struct {
	*Inbox
	found map[dynamo.Ref]dynamo.Item
	now   time.Time
}

// load reads the rows' events, scopes and memberships, consistently. Nothing
// but kind revisions, which never change, is kept for a later request.
func (b *Inbox) load(ctx context.Context, rows []Row) (*shaper, error) {
	var refs []dynamo.Ref
	for _, row := range rows {
		refs = append(refs, b.Events.Ref(row.eventID()))
		if revision := b.Kinds.Ref(row.Kind, row.Revision); b.Kinds.Known(revision) == nil {
			refs = append(refs, revision)
		}
		if row.Scope != "" {
			refs = append(refs, b.Scopes.Ref(row.Scope), b.Scopes.MemberRef(row.Scope, row.Reader))
		}
	}
	found, err := b.Rows.DB.GetAll(ctx, refs)
	if err != nil {
		return nil, fmt.Errorf("read events and authority: %w", err)
	}
	return &shaper{Inbox: b, found: found, now: b.Now()}, nil
}

// shape never fails: a row that it cannot make sense of is unavailable.
func (s *shaper) shape(row Row) notice {
	n := notice{row: row}
	n.Scope, n.Item = row.Scope, Item{
		ID: row.ID, EventID: row.eventID(), Kind: string(row.Kind),
		CreatedAt: TimeOf(row.ID), ReadAt: row.ReadAt, DismissedAt: row.DismissedAt,
		View: View{Label: fallbackLabel},
	}
	k := s.kindOf(row)
	if k != nil {
		n.Pinned, n.View.Label = k, k.Label
	}
	n.View.Headline = n.View.Label
	e, _ := s.Events.Decode(s.found[s.Events.Ref(n.EventID)])
	n.Withdrawn = row.WithdrawnAt != nil || e != nil && e.WithdrawnAt != nil
	if k == nil || e == nil || row.unreadable || n.Withdrawn {
		return n
	}
	place, open := s.authorize(row, k)
	if !open {
		return n
	}
	content, err := k.Render([]byte(e.Data))
	if err != nil {
		return n
	}
	var workflow *Workflow
	workflow, n.ResolvedAt = s.workflow(k, e, row)
	n.SourceID, n.Plain = string(e.SourceID), content.PlainText()
	n.View = View{Label: k.Label, Available: true, Content: present(*content, workflow), Icon: k.Icon, Workflow: workflow, Scope: place}
	return n
}

func (s *shaper) kindOf(row Row) *kind.Kind {
	ref := s.Kinds.Ref(row.Kind, row.Revision)
	if k := s.Kinds.Known(ref); k != nil || s.found[ref] == nil {
		return k
	}
	k, _ := s.Kinds.Decode(s.found[ref])
	return k
}

// authorize reports whether the reader may open the row, and names its scope.
func (s *shaper) authorize(row Row, k *kind.Kind) (*Place, bool) {
	if row.Scope == "" {
		return nil, k.Requires == ""
	}
	var stored scope.Scope
	if err := dynamo.Decode(s.found[s.Scopes.Ref(row.Scope)], &stored); err != nil || stored.Deleted {
		return nil, false
	}
	member := s.found[s.Scopes.MemberRef(row.Scope, row.Reader)]
	return &Place{ID: string(row.Scope), Name: stored.Name}, k.Requires == "" || scope.Holds(member, wire.ID(k.Requires))
}

func (s *shaper) workflow(k *kind.Kind, e *event.Record, row Row) (workflow *Workflow, resolvedAt *time.Time) {
	first := row.Resolution
	if first == nil || e.Resolution != nil && e.Resolution.At.Before(first.At) {
		first = e.Resolution
	}
	switch {
	case first != nil:
		return &Workflow{State: resolved, Reason: first.Reason, Transition: first.Transition}, &first.At
	case !k.Waits:
		return nil, nil
	case e.ExpiresAt != nil && !e.ExpiresAt.After(s.now):
		return &Workflow{State: expired}, nil
	}
	return &Workflow{State: pending}, nil
}
