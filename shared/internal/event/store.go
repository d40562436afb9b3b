package event

import (
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/expression"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/belfry-notify/belfry/shared/internal/dynamo"
)

// outlive keeps an event for longer than the rows that point to it.
const outlive = 24 * time.Hour

// Store keeps event records in the work table.
type Store struct {
	DB        *dynamo.DB
	Table     string
	Retention time.Duration
	Now       func() time.Time
}

// Ref locates an event's record.
func (s *Store) Ref(id string) dynamo.Ref {
	return dynamo.Ref{Table: s.Table, PK: "event#" + id, SK: "event"}
}

// Decode returns the record in item, or nil if there is no event there.
func (s *Store) Decode(item dynamo.Item) (*Record, error) {
	if item == nil || dynamo.Expired(item, s.Now()) {
		return nil, nil
	}
	var r Record
	if err := dynamo.Decode(item, &r); err != nil || r.Kind == "" {
		return nil, err
	}
	return &r, nil
}

// Get returns an event's record, or nil if there is none.
func (s *Store) Get(ctx context.Context, id string) (*Record, error) {
	item, err := s.DB.Get(ctx, s.Table, s.Ref(id).Key())
	if err != nil {
		return nil, fmt.Errorf("read event %s: %w", id, err)
	}
	return s.Decode(item)
}

// Insert stores r unless its identity is taken, and returns the record that
// stands. A failed record gives way to the next attempt under its identity.
//
// The write goes out through commit, so that the caller can make it part of a
// transaction, in first place. Commit may return the item as written.
func (s *Store) Insert(ctx context.Context, r Record, commit func(context.Context, dynamo.Write) (dynamo.Item, error)) (stands *Record, inserted bool, err error) {
	// An update, not a put, so that a command which came first stays in force.
	update := dynamo.Assign(r, "reason", "data", "digest", "subjects", "expiresAt")
	if r.State == Failed {
		update = update.Set(expression.Name("ttl"), expression.Value(s.TTL()))
	} else {
		update = update.Remove(expression.Name("ttl"))
	}
	for {
		free := expression.Name("digest").AttributeNotExists().And(dynamo.Unexpired(s.Now()))
		item, err := commit(ctx, dynamo.Update(s.Table, s.Ref(r.ID).Key(), update, free))
		obstacle, refused := dynamo.Refused(err, 0)
		switch {
		case err == nil && item == nil:
			return &r, true, nil
		case err == nil:
			stands, err = s.Decode(item)
			return stands, true, err
		case !refused:
			return nil, false, err
		}
		if stands, err = s.Decode(obstacle); stands != nil || err != nil {
			return stands, false, err
		}
		if err := s.deleteExpired(ctx, s.Ref(r.ID)); err != nil {
			return nil, false, err
		}
	}
}

// Alone is the commit of an Insert that is part of no transaction.
func (s *Store) Alone(ctx context.Context, write dynamo.Write) (dynamo.Item, error) {
	return s.DB.Swap(ctx, write, types.ReturnValueAllNew)
}

func (s *Store) deleteExpired(ctx context.Context, ref dynamo.Ref) error {
	return dynamo.IgnoreRefusal(s.DB.Write(ctx, dynamo.Delete(s.Table, ref.Key(), dynamo.Unexpired(s.Now()).Not())))
}

// Pin fixes the revision that the event's notices are shown with, and returns
// the record. If two workers race, both get the first one's choice.
func (s *Store) Pin(ctx context.Context, r *Record, revision string) (*Record, error) {
	item, err := s.Alone(ctx, dynamo.Update(s.Table, s.Ref(r.ID).Key(), setOnce("revision", revision), sameContent(r)))
	if err != nil {
		return nil, fmt.Errorf("pin the revision of event %s: %w", r.ID, err)
	}
	return s.Decode(item)
}

// Wait records why a pending event is not delivered yet.
func (s *Store) Wait(r *Record, reason string) dynamo.Write {
	update := expression.Set(expression.Name("reason"), expression.Value(reason))
	if r.NoticesOwed {
		update = update.Set(expression.Name("noticesOwed"), expression.Value(true))
	}
	return dynamo.Update(s.Table, s.Ref(r.ID).Key(), update, still(r, Pending))
}

// Finish marks a pending event done, and starts its retention.
func (s *Store) Finish(r *Record, written, skipped int) dynamo.Write {
	update := s.done(Tally{Written: written, Skipped: skipped}).Remove(expression.Name("reason"))
	return dynamo.Update(s.Table, s.Ref(r.ID).Key(), update, still(r, Pending))
}

// Expand marks a pending event as handed to fan-out.
func (s *Store) Expand(r *Record, segments int) dynamo.Write {
	update := expression.Remove(expression.Name("reason")).
		Set(expression.Name("state"), expression.Value(Expanding)).
		Set(expression.Name("segments"), expression.Value(segments))
	return dynamo.Update(s.Table, s.Ref(r.ID).Key(), update, still(r, Pending))
}

// Stop tells every segment of an expanding event to end. The first reason stays.
func (s *Store) Stop(r *Record, reason string) dynamo.Write {
	update := setOnce("reason", reason).Set(expression.Name("stopped"), expression.Value(true))
	return dynamo.Update(s.Table, s.Ref(r.ID).Key(), update, still(r, Expanding))
}

// FinishExpanding is Finish for an event whose segments have all ended.
func (s *Store) FinishExpanding(r *Record, tally Tally) dynamo.Write {
	return dynamo.Update(s.Table, s.Ref(r.ID).Key(), s.done(tally), still(r, Expanding))
}

func (s *Store) done(tally Tally) expression.UpdateBuilder {
	return dynamo.Assign(tally).
		Set(expression.Name("state"), expression.Value(Done)).
		Set(expression.Name("ttl"), expression.Value(s.TTL()))
}

// Conflict notes that other content arrived under the event's identity.
func (s *Store) Conflict(r *Record) dynamo.Write {
	update := expression.Set(expression.Name("conflictAt"), expression.Value(s.Now()))
	return dynamo.Update(s.Table, s.Ref(r.ID).Key(), update, sameContent(r))
}

// Resolve answers the event for everyone. The first resolution stays.
func (s *Store) Resolve(ctx context.Context, id string, resolution Resolution) error {
	return s.command(ctx, Record{ID: id, Resolution: &resolution}, setOnce("resolution", resolution))
}

// Withdraw takes the event back from everyone.
func (s *Store) Withdraw(ctx context.Context, id string) error {
	now := s.Now()
	return s.command(ctx, Record{ID: id, WithdrawnAt: &now}, setOnce("withdrawnAt", now))
}

// command updates the event, or leaves early in its place if it has not
// arrived. The two conditions exclude each other, so it loops only on a race.
func (s *Store) command(ctx context.Context, early Record, update expression.UpdateBuilder) error {
	key := s.Ref(early.ID).Key()
	placeholder := dynamo.Encode(key, early)
	placeholder["ttl"] = dynamo.N(s.TTL())
	for {
		present := dynamo.Absent().Not().And(dynamo.Unexpired(s.Now()))
		for _, write := range []dynamo.Write{
			dynamo.Update(s.Table, key, update, present),
			dynamo.Put(s.Table, placeholder, present.Not()),
		} {
			err := s.DB.Write(ctx, write)
			if _, refused := dynamo.Refused(err, 0); !refused {
				return err
			}
		}
	}
}

// TTL is when an event that finishes now expires, with all that belongs to it.
func (s *Store) TTL() int64 { return s.Now().Add(s.Retention + outlive).Unix() }

func setOnce(name string, value any) expression.UpdateBuilder {
	return expression.Set(expression.Name(name), expression.Name(name).IfNotExists(expression.Value(value)))
}

func sameContent(r *Record) expression.ConditionBuilder {
	return expression.Name("digest").Equal(expression.Value(r.Digest))
}

func still(r *Record, state State) expression.ConditionBuilder {
	return sameContent(r).And(expression.Name("state").Equal(expression.Value(state)))
}
