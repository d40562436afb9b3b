// Package worker holds what the jobs have in common when they take a batch of
// rows from a lease queue.
package worker

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/belfry-notify/belfry/shared/internal/dynamo"
	"github.com/belfry-notify/belfry/shared/lease"
)

// Claim claims candidates in parallel. It returns a lease for each, or nil
// where the claim was refused or, along with an error, could not be made.
func Claim[T any](ctx context.Context, candidates []T, claim func(T) (*lease.Lease, error)) ([]*lease.Lease, error) {
	held := make([]*lease.Lease, len(candidates))
	indexes := make([]int, len(candidates))
	for i := range indexes {
		indexes[i] = i
	}
	return held, dynamo.Each(ctx, indexes, func(_ context.Context, i int) (err error) {
		if held[i], err = claim(candidates[i]); errors.Is(err, lease.ErrRefused) {
			return nil
		}
		return err
	})
}

// Release gives back the leases that are not nil, even if ctx has been
// cancelled. One that cannot be given back lapses.
func Release(ctx context.Context, held []*lease.Lease) {
	held = slices.DeleteFunc(slices.Clone(held), func(l *lease.Lease) bool { return l == nil })
	_ = dynamo.Each(context.WithoutCancel(ctx), held, func(ctx context.Context, l *lease.Lease) error {
		if err := l.Commit(ctx, lease.Release()); !errors.Is(err, lease.ErrLost) {
			return err
		}
		return nil
	})
}

// HasTime reports whether both the lease and ctx leave room for a piece of work.
func HasTime(ctx context.Context, l *lease.Lease, room time.Duration) bool {
	work, cancel := l.Context(ctx)
	defer cancel()
	end, _ := work.Deadline()
	return work.Err() == nil && time.Until(end) >= room
}

// EndsWithin reports whether ctx has ended, or will before room has passed.
func EndsWithin(ctx context.Context, room time.Duration) bool {
	end, limited := ctx.Deadline()
	return ctx.Err() != nil || limited && time.Until(end) < room
}
