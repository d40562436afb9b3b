package ingest

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/belfry-notify/belfry/shared/internal/dynamo"
	"github.com/belfry-notify/belfry/shared/internal/event"
	"github.com/belfry-notify/belfry/shared/internal/intake"
	"github.com/belfry-notify/belfry/shared/internal/wire"
	"github.com/belfry-notify/belfry/shared/lease"
)

// noteSubjects lets an erasure find the event, then looks for one that has
// already passed. Whichever order the two run in, the data goes.
func (c *Capture) noteSubjects(ctx context.Context, record *event.Record, e *event.Event) error {
	if err := c.Events.Mention(ctx, record, event.Subject, record.Subjects); err != nil {
		return err
	}
	erased, err := c.Recipients.ErasedSince(ctx, e.Subjects, record.OccurredAt)
	if len(erased) == 0 {
		return err
	}
	record.WithdrawnAt = new(c.Now())
	return c.Events.Redact(ctx, record.ID)
}

// Forget takes a person out of the intake items that were recorded before their
// erasure. Unless force is set, it leaves the mandatory events whose notices are
// not recorded yet, and reports whether there are any. It returns lease.ErrHeld
// if a worker holds an item that names them.
func (c *Capture) Forget(ctx context.Context, person wire.ID, erasedAt time.Time, force bool) (noticesWait bool, err error) {
	var waiting, held atomic.Bool
	err = c.eachWaiting(ctx, func(ctx context.Context, it *item, queued lease.Status) error {
		if it.RecordedAt.After(erasedAt) || !it.names(person) {
			return nil
		}
		if errors.Is(it.fault, dynamo.ErrFormat) {
			return it.fault // Only a later version can leave the person out of it.
		}
		if it.stage == mandatoryEvents && !force {
			if recorded, err := c.noticesRecorded(ctx, it.body.(*event.Event)); !recorded {
				waiting.Store(true)
				return err
			}
		}
		if err := c.rewrite(ctx, queued.Key, person); errors.Is(err, lease.ErrHeld) {
			held.Store(true)
		} else if !errors.Is(err, lease.ErrRefused) {
			return err
		}
		return nil
	})
	if err == nil && held.Load() {
		err = lease.ErrHeld
	}
	return waiting.Load(), err
}

// names reads the body leniently, because one with a fault names people too. A
// command is adopted at once, and leaves no ID behind.
func (it *item) names(person wire.ID) bool {
	var body struct {
		ID, Recipient wire.ID
		Subjects      []wire.ID
		To            struct{ Recipients, Except []wire.ID }
	}
	if _, notJSON := wire.Object(it.Body); notJSON != nil && it.fault != nil {
		quoted, _ := wire.Marshal(person)
		return bytes.Contains(it.Body, quoted)
	}
	_ = wire.Unmarshal(it.Body, &body)
	return it.Type != intake.Scope && slices.Contains(slices.Concat(body.Subjects, body.To.Recipients, body.To.Except, []wire.ID{body.ID, body.Recipient}), person)
}

// rewrite deletes an item or, if it is an event that others still wait for,
// leaves the person out of it.
func (c *Capture) rewrite(ctx context.Context, key dynamo.Item, person wire.ID) error {
	l, err := c.Queue.ClaimEarly(ctx, key)
	if err != nil {
		return err
	}
	it, _ := c.parse(ctx, l.Row)
	e, isEvent := it.body.(*event.Event)
	if !isEvent || it.fault != nil {
		return l.Commit(ctx, lease.Delete())
	}
	it.lease, it.adoptedAt = l, c.Now()
	mine := it.record(e)
	if slices.Contains(e.Subjects, person) || slices.Equal(e.To.Recipients, []wire.ID{person}) {
		record, _, err := c.Events.Insert(ctx, mine, c.Events.Alone)
		if err == nil && record.Digest == mine.Digest {
			err = c.Events.Redact(ctx, record.ID)
		}
		if err != nil {
			return err
		}
		return c.commit(ctx, it, c.skipAll(&mine, e))
	}
	isPerson := func(id wire.ID) bool { return id == person }
	e.To.Recipients, e.To.Except = slices.DeleteFunc(e.To.Recipients, isPerson), slices.DeleteFunc(e.To.Except, isPerson)
	body, err := wire.Marshal(e)
	if err != nil {
		return err
	}
	// It is still the same event, though no longer the same text.
	return l.Commit(ctx, lease.Release().Set("body", dynamo.S(string(body))).Set("digest", dynamo.S(mine.Digest)))
}
