package service

import (
	"context"
	"errors"
	"slices"

	"github.com/aws/aws-lambda-go/events"

	"github.com/belfry-notify/belfry/shared/internal/fanout"
	"github.com/belfry-notify/belfry/shared/internal/ingest"
	"github.com/belfry-notify/belfry/shared/internal/intake"
	"github.com/belfry-notify/belfry/shared/lease"
)

// Capture builds the handler of the intake table's stream.
func Capture(ctx context.Context, o Options) (Handler[events.DynamoDBEvent, events.DynamoDBEventResponse], error) {
	p, capture, err := assembleCapture(ctx, o)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, batch events.DynamoDBEvent) (response events.DynamoDBEventResponse, _ error) {
		// Claims and verdicts are in the stream too. Acting on them would be a loop.
		records := slices.DeleteFunc(slices.Clone(batch.Records), func(r events.DynamoDBEventRecord) bool {
			return r.EventName != string(events.DynamoDBOperationTypeInsert) || streamKey(r, "id") == ""
		})
		ids := make([]string, len(records))
		for i, record := range records {
			ids[i] = streamKey(record, "id")
		}
		unclaimed, err := capture.Adopt(ctx, ids)
		if err != nil {
			p.log.ErrorContext(ctx, "could not claim intake items", "count", len(unclaimed), "error", err)
		}
		for _, i := range unclaimed {
			response.BatchItemFailures = append(response.BatchItemFailures, events.DynamoDBBatchItemFailure{ItemIdentifier: records[i].Change.SequenceNumber})
		}
		return response, nil
	}, nil
}

// Sweep builds the scheduled handler that adopts whatever the stream missed or
// left waiting, carries out erasures, and measures the backlog.
func Sweep(ctx context.Context, o Options) (Handler[Tick, Summary], error) {
	p, capture, err := assembleCapture(ctx, o)
	if err != nil {
		return nil, err
	}
	eraser, err := p.eraser(capture)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, _ Tick) (Summary, error) {
		// Measuring comes first, since a backlog can use up all of the time.
		measureErr := p.measure(ctx, eraser)
		summary, err := capture.Sweep(ctx)
		return Summary(summary), p.logged(ctx, "the sweep failed", errors.Join(measureErr, err, eraser.Run(ctx)))
	}, nil
}

func streamKey(record events.DynamoDBEventRecord, name string) string {
	if key, ok := record.Change.Keys[name]; ok && key.DataType() == events.DataTypeString {
		return key.String()
	}
	return ""
}

func assembleCapture(ctx context.Context, o Options) (*parts, *ingest.Capture, error) {
	p, err := assemble(ctx, o)
	if err != nil {
		return nil, nil, err
	}
	capture, err := p.capture(p.waker("notices", p.NoticesFunction))
	return p, capture, err
}

func (p *parts) capture(wakeNotices func(context.Context, []string)) (*ingest.Capture, error) {
	queue, err := lease.New(lease.Config{
		Client: p.client, Table: p.IntakeTable, Key: []string{"id"}, Name: intake.Queue, Shards: intake.Shards,
		Holder: p.holder, Term: ingest.Term, Now: p.now,
	})
	if err != nil {
		return nil, err
	}
	planner, err := p.planner()
	if err != nil {
		return nil, err
	}
	deliverer, err := p.deliverer()
	return &ingest.Capture{
		Queue: queue, Table: p.IntakeTable, Events: p.events, Kinds: p.kinds, Recipients: p.recipients, Scopes: p.scopes, Commands: p.commands,
		Deliver: deliverer, Fanout: planner, WakeFanout: p.waker(fanout.Queue, p.FanoutFunction),
		InboxOff: !bool(p.Inbox), WakeNotices: wakeNotices, Log: p.log, Now: p.now,
	}, err
}
