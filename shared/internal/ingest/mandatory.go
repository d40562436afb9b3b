package ingest

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/belfry-notify/belfry/shared/internal/dynamo"
	"github.com/belfry-notify/belfry/shared/internal/event"
	"github.com/belfry-notify/belfry/shared/internal/notice"
	"github.com/belfry-notify/belfry/shared/internal/worker"
	"github.com/belfry-notify/belfry/shared/lease"
)

// unadopted is a mandatory event whose notices are not recorded yet.
type unadopted struct {
	key  dynamo.Item
	owed notice.Owed
}

// AdoptMandatory adopts the mandatory events in the intake table, parked ones
// too, after the changes of recipients that decide their addresses.
func (c *Capture) AdoptMandatory(ctx context.Context) error {
	changes, waiting, err := c.unadopted(ctx)
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(slices.Concat(changes, waiting), sweepBatch) {
		held, err := worker.Claim(ctx, batch, func(u unadopted) (*lease.Lease, error) { return c.Queue.ClaimEarly(ctx, u.key) })
		if c.work(ctx, held); err != nil {
			return err
		}
	}
	return nil
}

// WaitingMandatory describes the events that AdoptMandatory would try.
func (c *Capture) WaitingMandatory(ctx context.Context) ([]notice.Owed, error) {
	_, waiting, err := c.unadopted(ctx)
	owed := make([]notice.Owed, len(waiting))
	for i, u := range waiting {
		owed[i] = u.owed
	}
	return owed, err
}

func (c *Capture) unadopted(ctx context.Context) (changes, waiting []unadopted, err error) {
	var mu sync.Mutex
	err = c.eachWaiting(ctx, func(ctx context.Context, it *item, queued lease.Status) error {
		if it.stage == recipientChanges {
			mu.Lock()
			defer mu.Unlock()
			changes = append(changes, unadopted{key: queued.Key})
		}
		if it.stage != mandatoryEvents {
			return nil
		}
		e := it.body.(*event.Event)
		if recorded, err := c.noticesRecorded(ctx, e); recorded || err != nil {
			return err
		}
		owed := notice.Owed{Kind: string(e.Kind), EventID: e.ID(), OccurredAt: it.RecordedAt}.With(queued, c.Now())
		owed.Reason = cmp.Or(owed.Reason, "the event has not been adopted yet")
		mu.Lock()
		defer mu.Unlock()
		waiting = append(waiting, unadopted{queued.Key, owed})
		return nil
	})
	slices.SortFunc(waiting, func(a, b unadopted) int { return a.owed.OccurredAt.Compare(b.owed.OccurredAt) })
	return changes, waiting, err
}

// noticesRecorded reports whether a mandatory event waits for its rows alone.
func (c *Capture) noticesRecorded(ctx context.Context, e *event.Event) (bool, error) {
	record, err := c.Events.Get(ctx, e.ID())
	return record != nil && record.NoticesOwed, err
}
