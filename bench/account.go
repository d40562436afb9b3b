package main

import (
	"context"
	"encoding/json"
	"log"
	"sync"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodbstreams"
	"github.com/aws/aws-sdk-go-v2/service/dynamodbstreams/types"

	"github.com/belfry-notify/belfry/shared/service"
)

const (
	// handlers is what a new AWS account may run at once.
	handlers   = 10
	pollPeriod = 250 * time.Millisecond
)

// account triggers a deployment's functions as AWS would: from both streams
// and from wake-ups, each as soon as there is room for it. It has no schedules.
type account struct {
	room    chan struct{}
	running sync.WaitGroup
}

func within[In, Out any](a *account, handler service.Handler[In, Out]) service.Handler[In, Out] {
	return func(ctx context.Context, in In) (Out, error) {
		a.room <- struct{}{}
		defer func() { <-a.room }()
		// Stopping ends the triggers. What they have begun runs to its end.
		return handler(context.WithoutCancel(ctx), in)
	}
}

// trigger runs the deployment until stop is called.
func (d *deployment) trigger(ctx context.Context) (stop func(), err error) {
	a := &account{room: make(chan struct{}, handlers)}
	ctx, cancel := context.WithCancel(ctx)
	stop = func() {
		cancel()
		a.running.Wait()
	}
	d.options.Wake = func(tick service.Tick) {
		job := map[string]service.Handler[service.Tick, service.Summary]{"fanout": d.fanout, "notices": d.notices}[tick.Job]
		a.running.Go(func() { _, _ = within(a, job)(ctx, tick) })
	}
	if err := d.restart(ctx); err != nil {
		return stop, err
	}
	d.api = within(a, d.api)
	capture, err := service.Capture(ctx, d.options)
	if err != nil {
		return stop, err
	}
	live, err := service.Live(ctx, d.options)
	if err != nil {
		return stop, err
	}
	if err := d.poll(ctx, a, d.tables.Intake, func(batch events.DynamoDBEvent) { _, _ = within(a, capture)(ctx, batch) }); err != nil {
		return stop, err
	}
	return stop, d.poll(ctx, a, d.tables.Inbox, func(batch events.DynamoDBEvent) {
		payload, _ := json.Marshal(batch)
		_, _ = within(a, live)(ctx, payload)
	})
}

// poll feeds what is written to a table from now on to handle, a batch of a shard at a time.
func (d *deployment) poll(ctx context.Context, a *account, table string, handle func(events.DynamoDBEvent)) error {
	described, err := dynamodb.NewFromConfig(*d.options.AWS).DescribeTable(ctx, &dynamodb.DescribeTableInput{TableName: &table})
	if err != nil {
		return err
	}
	streams, arn := dynamodbstreams.NewFromConfig(*d.options.AWS), described.Table.LatestStreamArn
	stream, err := streams.DescribeStream(ctx, &dynamodbstreams.DescribeStreamInput{StreamArn: arn})
	if err != nil {
		return err
	}
	for _, shard := range stream.StreamDescription.Shards {
		start, err := streams.GetShardIterator(ctx, &dynamodbstreams.GetShardIteratorInput{StreamArn: arn, ShardId: shard.ShardId, ShardIteratorType: types.ShardIteratorTypeLatest})
		if err != nil {
			return err
		}
		a.running.Go(func() {
			for iterator := start.ShardIterator; iterator != nil; {
				page, err := streams.GetRecords(ctx, &dynamodbstreams.GetRecordsInput{ShardIterator: iterator, Limit: new(int32(100))})
				if err != nil {
					if ctx.Err() == nil {
						log.Print("polling failed: ", err)
					}
					return
				}
				if iterator = page.NextShardIterator; len(page.Records) > 0 {
					handle(batchOf(page.Records))
				} else {
					time.Sleep(pollPeriod)
				}
			}
		})
	}
	return nil
}

func batchOf(records []types.Record) (batch events.DynamoDBEvent) {
	for _, r := range records {
		keys := map[string]events.DynamoDBAttributeValue{}
		for name, key := range r.Dynamodb.Keys {
			keys[name] = events.NewStringAttribute(key.(*types.AttributeValueMemberS).Value)
		}
		batch.Records = append(batch.Records, events.DynamoDBEventRecord{
			EventName: string(r.EventName), Change: events.DynamoDBStreamRecord{Keys: keys, SequenceNumber: *r.Dynamodb.SequenceNumber},
		})
	}
	return batch
}
