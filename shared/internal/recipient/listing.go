package recipient

import (
	"context"
	"fmt"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/expression"

	"github.com/belfry-notify/belfry/shared/internal/dynamo"
	"github.com/belfry-notify/belfry/shared/internal/wire"
)

const (
	// Buckets is how many values the hash at the start of a Place can take.
	Buckets = 1 << 16
	// The listing of everyone has a partition for each first digit of that hash.
	bucketsPerShard = Buckets / 16
)

// Place is where a person sorts in a listing. It starts with a hash, so equal
// ranges of buckets hold equal shares of any audience.
func Place(id wire.ID) string { return wire.Hash(string(id))[:4] + "#" + string(id) }

// Bucket is the hash at the start of a person's Place.
func Bucket(id wire.ID) int {
	bucket, _ := strconv.ParseUint(Place(id)[:4], 16, 16)
	return int(bucket)
}

// Range is the part of a listing in the buckets from First to Last that comes
// after the person After, if there is one.
type Range struct {
	First, Last int
	After       wire.ID
}

// Where selects the range in partition pk, whose sort keys are prefix and a Place.
func (r Range) Where(pk, prefix string) expression.KeyConditionBuilder {
	from := fmt.Sprintf("%04x#", r.First)
	if r.After != "" {
		// Both ends count, and no character in an ID sorts before a space.
		from = Place(r.After) + " "
	}
	return expression.Key("pk").Equal(expression.Value(pk)).
		And(expression.Key("sk").Between(expression.Value(prefix+from), expression.Value(fmt.Sprintf("%s%04x$", prefix, r.Last))))
}

func shardOf(bucket int) string { return fmt.Sprintf("everyone#%x", bucket/bucketsPerShard) }

// ListingRef locates a recipient's entry in the listing of everyone.
func (s *Store) ListingRef(id wire.ID) dynamo.Ref {
	return dynamo.Ref{Table: s.Table, PK: shardOf(Bucket(id)), SK: Place(id)}
}

// enlist is the write that adds a recipient to the listing of everyone.
func (s *Store) enlist(id wire.ID) dynamo.Write { return s.point(s.ListingRef(id), id) }

// point stores an entry that leads to a recipient.
func (s *Store) point(ref dynamo.Ref, id wire.ID) dynamo.Write {
	item := dynamo.Encode(ref.Key(), struct{}{})
	item["id"] = dynamo.S(string(id))
	return dynamo.Put(s.Table, item, dynamo.Always)
}

// List returns the people in a range of the listing of everyone: fewer than
// limit only at its end.
func (s *Store) List(ctx context.Context, r Range, limit int) (ids []wire.ID, err error) {
	start := r.First
	if r.After != "" {
		start = Bucket(r.After)
	}
	for shard := start / bucketsPerShard; shard <= r.Last/bucketsPerShard && len(ids) < limit; shard++ {
		items, err := s.DB.Query(ctx, dynamo.Query{Table: s.Table, Where: r.Where(shardOf(shard*bucketsPerShard), ""), Limit: limit - len(ids)})
		if err != nil {
			return nil, fmt.Errorf("list recipients: %w", err)
		}
		for _, item := range items {
			ids = append(ids, wire.ID(dynamo.Text(item, "id")))
		}
	}
	return ids, nil
}
