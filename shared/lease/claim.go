package lease

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/expression"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/belfry-notify/belfry/shared/internal/dynamo"
)

// ErrRefused matches every claim that its condition turned down. The three
// errors after it say why.
var (
	ErrRefused = errors.New("claim refused")
	ErrHeld    = fmt.Errorf("%w: another worker holds the row", ErrRefused)
	ErrNotDue  = fmt.Errorf("%w: the row is not due", ErrRefused)
	ErrGone    = fmt.Errorf("%w: the row is finished or deleted", ErrRefused)
)

// Claim takes a row that is due, until the term ends. A holder can stall past
// that moment, which is why its writes go through the returned Lease.
func (q *Queue) Claim(ctx context.Context, key Item) (*Lease, error) {
	now := q.cfg.Now()
	// A claim moves the due time to the lease's end, so a held row is never due.
	return q.claim(ctx, key, now, reached(attrDue, now), true)
}

// ClaimEarly is Claim for a worker that has reason not to wait: it also takes
// a row that is parked, not yet due, or was stored without Enqueue.
func (q *Queue) ClaimEarly(ctx context.Context, key Item) (*Lease, error) {
	now := q.cfg.Now()
	unfinished := expression.Name(attrDue).AttributeExists().Or(expression.Name(attrToken).AttributeNotExists())
	exists := expression.NameNoDotSplit(q.cfg.Key[0]).AttributeExists()
	return q.claim(ctx, key, now, exists.And(unfinished, absentOrReached(attrUntil, now)), true)
}

// ClaimSlot takes the first free one of the given rows, creating it if need
// be, so that at most len(slots) workers run at once. Slots stay out of the due
// index. It returns ErrHeld when every slot is held or parked.
func (q *Queue) ClaimSlot(ctx context.Context, slots ...Item) (*Lease, error) {
	for _, slot := range slots {
		now := q.cfg.Now()
		l, err := q.claim(ctx, slot, now, absentOrReached(attrDue, now), false)
		if !errors.Is(err, ErrRefused) {
			return l, err
		}
	}
	return nil, ErrHeld
}

func (q *Queue) claim(ctx context.Context, key Item, now time.Time, free expression.ConditionBuilder, queued bool) (*Lease, error) {
	l := &Lease{queue: q, key: q.keyOf(key), token: q.cfg.NewToken(), until: now.Add(q.cfg.Term), due: now}
	stamp := Item{
		attrHolder: dynamo.S(q.cfg.Holder), attrToken: dynamo.S(l.token),
		attrUntil: millis(l.until), attrDue: millis(l.until),
	}
	if queued {
		stamp[attrQueue] = dynamo.S(q.shardOf(key))
	}
	row, err := q.db.Swap(ctx, dynamo.Update(q.cfg.Table, l.key, updateOf(stamp), free), types.ReturnValueAllOld)
	if obstacle, refused := dynamo.Refused(err, 0); refused {
		if dynamo.Text(obstacle, attrToken) != l.token {
			return nil, refusal(q.Status(obstacle), now)
		}
		// The first attempt landed and its reply was lost.
		row, err = obstacle, nil
	}
	if err != nil {
		return nil, fmt.Errorf("claim from %s: %w", q.cfg.Name, err)
	}
	before := q.Status(row)
	if !before.Due.IsZero() && before.Due.Before(now) {
		l.due = before.Due
	}
	l.Row, l.failures = row, before.Failures
	return l, nil
}

func refusal(row Status, now time.Time) error {
	switch {
	case row.Due.IsZero():
		return ErrGone
	case row.Until.After(now):
		return ErrHeld
	}
	return ErrNotDue
}

func reached(name string, now time.Time) expression.ConditionBuilder {
	return expression.Name(name).LessThanEqual(expression.Value(millis(now)))
}

func absentOrReached(name string, now time.Time) expression.ConditionBuilder {
	return expression.Name(name).AttributeNotExists().Or(reached(name, now))
}
