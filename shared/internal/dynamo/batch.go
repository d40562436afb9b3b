package dynamo

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"golang.org/x/sync/errgroup"
)

// Parallelism is how many calls one job keeps in flight.
const Parallelism = 32

const (
	maxBatchGet   = 100
	maxBatchWrite = 25
)

// Ref names an item in a table keyed by pk and sk.
type Ref struct {
	Table, PK, SK string
}

// Key is the item's key.
func (r Ref) Key() Item { return Key(r.PK, r.SK) }

// GetAll reads any number of items consistently, in one round of parallel
// calls. Repeats are read once, and missing items are left out.
func (db *DB) GetAll(ctx context.Context, refs []Ref) (map[Ref]Item, error) {
	var mu sync.Mutex
	found := make(map[Ref]Item, len(refs))
	keep := func(responses map[string][]Item) {
		mu.Lock()
		defer mu.Unlock()
		for table, items := range responses {
			for _, item := range items {
				found[Ref{table, Text(item, "pk"), Text(item, "sk")}] = item
			}
		}
	}
	err := Each(ctx, chunks(refs, maxBatchGet), func(ctx context.Context, chunk []Ref) error {
		pending := map[string]types.KeysAndAttributes{}
		for _, ref := range chunk {
			pending[ref.Table] = types.KeysAndAttributes{Keys: append(pending[ref.Table].Keys, ref.Key())}
		}
		return drain(ctx, len(chunk), func(ctx context.Context) (left int, err error) {
			// Set on every attempt: a resent key must not fall back to a stale read.
			for table, keys := range pending {
				pending[table] = types.KeysAndAttributes{Keys: keys.Keys, ConsistentRead: aws.Bool(true)}
			}
			out, err := db.client.BatchGetItem(ctx, &dynamodb.BatchGetItemInput{RequestItems: pending}, singleAttempt)
			if err != nil {
				return 0, err
			}
			keep(out.Responses)
			pending = out.UnprocessedKeys
			for _, keys := range pending {
				left += len(keys.Keys)
			}
			return left, nil
		})
	})
	return found, err
}

// DeleteAll removes any number of items, unconditionally and not atomically.
func (db *DB) DeleteAll(ctx context.Context, refs []Ref) error {
	return Each(ctx, chunks(refs, maxBatchWrite), func(ctx context.Context, chunk []Ref) error {
		pending := map[string][]types.WriteRequest{}
		for _, ref := range chunk {
			pending[ref.Table] = append(pending[ref.Table], types.WriteRequest{DeleteRequest: &types.DeleteRequest{Key: ref.Key()}})
		}
		return drain(ctx, len(chunk), func(ctx context.Context) (left int, err error) {
			out, err := db.client.BatchWriteItem(ctx, &dynamodb.BatchWriteItemInput{RequestItems: pending}, singleAttempt)
			if err != nil {
				return 0, err
			}
			pending = out.UnprocessedItems
			for _, requests := range pending {
				left += len(requests)
			}
			return left, nil
		})
	})
}

// drain repeats a batch call until it leaves nothing unprocessed.
func drain(ctx context.Context, size int, call func(context.Context) (left int, err error)) error {
	return retry(ctx, func(ctx context.Context) error {
		left, err := call(ctx)
		switch {
		case err != nil || left == 0:
			return err
		case left < size:
			size = left
			return errProgressed
		}
		return errUnprocessed
	})
}

// chunks drops repeats, which would fail a whole batch, and splits the rest.
func chunks(refs []Ref, size int) [][]Ref {
	seen := make(map[Ref]bool, len(refs))
	distinct := slices.DeleteFunc(slices.Clone(refs), func(ref Ref) bool {
		repeat := seen[ref]
		seen[ref] = true
		return repeat
	})
	return slices.Collect(slices.Chunk(distinct, size))
}

// Each calls do for every value, Parallelism at a time, and stops at the first error.
func Each[T any](ctx context.Context, values []T, do func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(Parallelism)
	var failed atomic.Bool
	for _, value := range values {
		group.Go(func() error {
			if failed.Load() {
				return nil
			}
			err := do(ctx, value)
			if err != nil {
				failed.Store(true)
			}
			return err
		})
	}
	return group.Wait()
}
