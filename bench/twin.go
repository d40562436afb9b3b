package main

import (
	"context"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/belfry-notify/belfry/bench/tape"
	"github.com/belfry-notify/belfry/localstack/faults"
)

// twinned is a deployment whose calls are recorded, to be made again on equal tables.
type twinned struct {
	*deployment
	player *tape.Player

	mu    sync.Mutex
	calls tape.Tape
}

func (l *lab) deployTwinned(ctx context.Context, settings ...string) (*twinned, error) {
	t := &twinned{player: tape.NewPlayer(l.aws.Config())}
	var err error
	if t.deployment, err = l.deployThrough(ctx, t.record, settings...); err != nil {
		return nil, err
	}
	first, twin := dynamodb.NewFromConfig(l.aws.Config()), dynamodb.NewFromConfig(tape.Twin(l.aws.Config()))
	for name := range t.schemas() {
		described, err := first.DescribeTable(ctx, &dynamodb.DescribeTableInput{TableName: &name})
		if err != nil {
			return nil, err
		}
		if _, err := twin.CreateTable(ctx, copyOf(described.Table)); err != nil {
			return nil, err
		}
	}
	return t, t.catchUp(ctx)
}

func copyOf(table *types.TableDescription) *dynamodb.CreateTableInput {
	in := &dynamodb.CreateTableInput{
		TableName: table.TableName, KeySchema: table.KeySchema, AttributeDefinitions: table.AttributeDefinitions,
		StreamSpecification: table.StreamSpecification, BillingMode: types.BillingModePayPerRequest,
	}
	for _, i := range table.LocalSecondaryIndexes {
		in.LocalSecondaryIndexes = append(in.LocalSecondaryIndexes, types.LocalSecondaryIndex{IndexName: i.IndexName, KeySchema: i.KeySchema, Projection: i.Projection})
	}
	for _, i := range table.GlobalSecondaryIndexes {
		in.GlobalSecondaryIndexes = append(in.GlobalSecondaryIndexes, types.GlobalSecondaryIndex{IndexName: i.IndexName, KeySchema: i.KeySchema, Projection: i.Projection})
	}
	return in
}

func (t *twinned) record(ctx context.Context, call faults.Call, send faults.Send) (any, error) {
	t.mu.Lock()
	after := len(t.calls)
	t.mu.Unlock()
	out, err := send(ctx, call.Input)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.calls = append(t.calls, tape.Call{Input: call.Input, After: after, Failed: err != nil})
	return out, err
}

// take returns the calls since it was last asked. No handler may be running.
func (t *twinned) take() (calls tape.Tape) {
	calls, t.calls = t.calls, nil
	return calls
}

// catchUp makes the twin equal again.
func (t *twinned) catchUp(ctx context.Context) error { return t.player.Play(ctx, t.take()) }

// timed returns how long do takes, in milliseconds.
func timed(do func() error) (float64, error) {
	start := time.Now()
	err := do()
	return milliseconds(time.Since(start)), err
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }
