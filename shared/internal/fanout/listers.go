package fanout

import (
	"context"
	"slices"

	"github.com/belfry-notify/belfry/shared/internal/event"
	"github.com/belfry-notify/belfry/shared/internal/recipient"
	"github.com/belfry-notify/belfry/shared/internal/scope"
	"github.com/belfry-notify/belfry/shared/internal/wire"
	"github.com/belfry-notify/belfry/shared/selector"
)

// Directory is where the built-in audiences are listed from.
type Directory struct {
	Recipients *recipient.Store
	Scopes     *scope.Store
}

// lister returns nil for an audience that its selector lists.
func (d Directory) lister(to event.Audience) selector.Lister {
	switch {
	case to.Named():
		return frozen(to.Recipients)
	case to.Members:
		return members{d.Scopes}
	case to.Everyone:
		return everyone{d.Recipients}
	}
	return nil
}

// frozen lists named recipients, who are sorted. Like the other cursors, its
// cursor is the last person listed, and so survives anyone's removal.
type frozen []wire.ID

func (f frozen) List(_ context.Context, _ selector.Event, q selector.Query) (selector.Page, error) {
	start, listed := slices.BinarySearch(f, wire.ID(q.Cursor))
	if listed {
		start++
	}
	end := min(start+q.Limit, len(f))
	page := selector.Page{People: convert[string](f[start:end]), Progress: float64(end) / float64(len(f))}
	if end < len(f) {
		page.Next = string(f[end-1])
	}
	return page, nil
}

type everyone struct{ recipients *recipient.Store }

func (l everyone) List(ctx context.Context, _ selector.Event, q selector.Query) (selector.Page, error) {
	ids, err := l.recipients.List(ctx, rangeOf(q), q.Limit)
	return pageOf(q, ids), err
}

type members struct{ scopes *scope.Store }

func (l members) List(ctx context.Context, e selector.Event, q selector.Query) (selector.Page, error) {
	listed, err := l.scopes.Members(ctx, wire.ID(e.Scope), rangeOf(q), q.Limit)
	if err != nil {
		return selector.Page{}, err
	}
	var all, current []wire.ID
	for _, m := range listed {
		if all = append(all, m.Recipient); !m.Removed {
			current = append(current, m.Recipient)
		}
	}
	page := pageOf(q, all)
	page.People = convert[string](current)
	return page, nil
}

func rangeOf(q selector.Query) recipient.Range {
	return recipient.Range{
		First: q.Segment * recipient.Buckets / q.Segments,
		Last:  (q.Segment+1)*recipient.Buckets/q.Segments - 1,
		After: wire.ID(q.Cursor),
	}
}

// pageOf reads progress from the last person's hash, which needs no count of the audience.
func pageOf(q selector.Query, ids []wire.ID) selector.Page {
	page := selector.Page{People: convert[string](ids)}
	if len(ids) == q.Limit {
		r, last := rangeOf(q), ids[len(ids)-1]
		page.Next, page.Progress = string(last), float64(recipient.Bucket(last)+1-r.First)/float64(r.Last+1-r.First)
	}
	return page
}

func convert[To, From ~string](ids []From) []To {
	converted := make([]To, len(ids))
	for i, id := range ids {
		converted[i] = To(id)
	}
	return converted
}
