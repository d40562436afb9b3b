package notice

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/belfry-notify/belfry/shared/internal/dynamo"
	"github.com/belfry-notify/belfry/shared/internal/wire"
	"github.com/belfry-notify/belfry/shared/lease"
)

// Owed describes a notice that has not been delivered. It holds no address.
type Owed struct {
	Reference   string
	Kind        string
	EventID     string
	Recipient   string
	OccurredAt  time.Time
	NextAttempt time.Time
	Holder      string
	Failures    int
	Reason      string
}

// With adds what a row says about its place in a queue.
func (o Owed) With(status lease.Status, now time.Time) Owed {
	o.NextAttempt, o.Failures, o.Reason = status.Due, status.Failures, status.Reason
	if status.Until.After(now) {
		o.Holder = status.Holder
	}
	return o
}

func (s *Store) list(ctx context.Context) (fresh, retries []lease.Status, err error) {
	if fresh, err = s.fresh.List(ctx); err == nil {
		retries, err = s.retries.List(ctx)
	}
	return fresh, retries, err
}

// Owed lists every owed notice, oldest first.
func (s *Store) Owed(ctx context.Context) ([]Owed, error) {
	fresh, retries, err := s.list(ctx)
	if err != nil {
		return nil, err
	}
	var refs []dynamo.Ref
	for _, status := range slices.Concat(fresh, retries) {
		refs = append(refs, s.ref(idOf(status.Key)))
	}
	// The index lags; the rows are the truth.
	rows, err := s.db.GetAll(ctx, refs)
	if err != nil {
		return nil, fmt.Errorf("read owed notices: %w", err)
	}
	owed := []Owed{}
	for _, row := range rows {
		status := s.fresh.Status(row)
		if status.Due.IsZero() {
			continue
		}
		o := Owed{Reference: idOf(row), Kind: dynamo.Text(row, "kind"), EventID: dynamo.Text(row, "eventId"), Recipient: dynamo.Text(row, "recipient")}
		o.OccurredAt, _ = time.Parse(time.RFC3339, dynamo.Text(row, "occurredAt"))
		owed = append(owed, o.With(status, s.now()))
	}
	slices.SortFunc(owed, func(a, b Owed) int {
		return cmp.Or(a.OccurredAt.Compare(b.OccurredAt), cmp.Compare(a.Reference, b.Reference))
	})
	return owed, nil
}

// The reasons for which Mark changes nothing.
var (
	ErrNotOwed = errors.New("no notice with this reference is owed")
	ErrHeld    = errors.New("a runner holds this notice; try again when its lease has ended")
)

// Mark records that an operator has seen to a notice's delivery.
func (s *Store) Mark(ctx context.Context, reference string) error {
	if !wire.IsHash(reference) {
		return ErrNotOwed
	}
	l, err := s.retries.ClaimEarly(ctx, key(reference))
	switch {
	case errors.Is(err, lease.ErrHeld):
		return ErrHeld
	case errors.Is(err, lease.ErrRefused):
		return ErrNotOwed
	case err != nil:
		return err
	}
	return l.Commit(ctx, s.settled("marked by an operator"))
}
