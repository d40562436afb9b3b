// Package idempotency gives one Idempotency-Key at most one effect.
//
// A request's writes, its record and its answer commit in one DynamoDB
// transaction, so there is no moment at which one exists without the others. A
// repeat is refused by the record and gets the first answer.
package idempotency

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/belfry-notify/belfry/shared/internal/dynamo"
)

const (
	keepFor   = 24 * time.Hour
	completed = "completed"
)

// ErrKeyReuse means that the key was used before, with another body.
var ErrKeyReuse = errors.New("the Idempotency-Key was used before with a different body; use a new key for a new request")

// Store keeps records for 24 hours, in a table keyed by the strings pk and sk
// whose time-to-live attribute is ttl.
type Store struct {
	Client *dynamodb.Client
	Table  string
	// Secret keys the fingerprints, so that a record does not give away a body
	// that can be guessed.
	Secret []byte
	// Now defaults to time.Now.
	Now func() time.Time
}

// Answer is a successful response.
type Answer struct {
	Status int
	Body   []byte
	// Replayed is set on an answer that an earlier request stored.
	Replayed bool
}

type record struct {
	State       string `dynamodbav:"state"`
	Fingerprint []byte `dynamodbav:"fingerprint"`
	Status      int    `dynamodbav:"status"`
	Body        []byte `dynamodbav:"body,omitempty"`
	TTL         int64  `dynamodbav:"ttl"`
}

// Commit applies writes and stores answer, unless the key has been used. Then
// it changes nothing, and returns the first answer or ErrKeyReuse. If only the
// condition of one of the writes fails, the SDK's error lists their reasons in
// the order given, and the key stays free.
func (s *Store) Commit(ctx context.Context, key Key, body []byte, answer Answer, writes ...types.TransactWriteItem) (Answer, error) {
	now := s.now()
	item := dynamo.Encode(key.item(), record{
		State: completed, Fingerprint: s.fingerprint(body), Status: answer.Status, Body: answer.Body, TTL: now.Add(keepFor).Unix(),
	})
	claim := dynamo.Put(s.Table, item, dynamo.Absent().Or(dynamo.Unexpired(now).Not()))
	err := dynamo.New(s.Client).Write(ctx, append(slices.Clip(writes), claim)...)
	if earlier, used := dynamo.Refused(err, len(writes)); used {
		return s.replay(earlier, s.fingerprint(body))
	}
	if err != nil {
		return Answer{}, fmt.Errorf("commit under an idempotency key: %w", err)
	}
	return answer, nil
}

// Lookup returns the answer stored under key, if there is one. Given a body, it
// returns ErrKeyReuse unless that is the body which was answered.
func (s *Store) Lookup(ctx context.Context, key Key, body []byte) (answer Answer, found bool, err error) {
	item, err := dynamo.New(s.Client).Get(ctx, s.Table, key.item())
	if err != nil {
		return Answer{}, false, fmt.Errorf("look up an idempotency key: %w", err)
	}
	if item == nil || dynamo.Expired(item, s.now()) {
		return Answer{}, false, nil
	}
	var fingerprint []byte
	if body != nil {
		fingerprint = s.fingerprint(body)
	}
	answer, err = s.replay(item, fingerprint)
	return answer, err == nil, err
}

func (s *Store) replay(item dynamo.Item, fingerprint []byte) (Answer, error) {
	var r record
	if err := dynamo.Decode(item, &r); err != nil {
		return Answer{}, fmt.Errorf("idempotency record: %w", err)
	}
	if fingerprint != nil && !hmac.Equal(r.Fingerprint, fingerprint) {
		return Answer{}, ErrKeyReuse
	}
	return Answer{Status: r.Status, Body: r.Body, Replayed: true}, nil
}

func (s *Store) fingerprint(body []byte) []byte {
	mac := hmac.New(sha256.New, s.Secret)
	mac.Write(body)
	return mac.Sum(nil)
}

func (s *Store) now() time.Time {
	if s.Now == nil {
		return time.Now()
	}
	return s.Now()
}
