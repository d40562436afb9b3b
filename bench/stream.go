package main

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodbstreams"
	"github.com/aws/aws-sdk-go-v2/service/dynamodbstreams/types"
)

// shard is a position in a table's stream.
type shard struct {
	streams  *dynamodbstreams.Client
	iterator *string
}

// follow returns the shards of a table's stream, from now on.
func (l *lab) follow(ctx context.Context, table string) ([]*shard, error) {
	described, err := dynamodb.NewFromConfig(l.aws.Config()).DescribeTable(ctx, &dynamodb.DescribeTableInput{TableName: &table})
	if err != nil {
		return nil, err
	}
	streams, arn := dynamodbstreams.NewFromConfig(l.aws.Config()), described.Table.LatestStreamArn
	stream, err := streams.DescribeStream(ctx, &dynamodbstreams.DescribeStreamInput{StreamArn: arn})
	if err != nil {
		return nil, err
	}
	var shards []*shard
	for _, s := range stream.StreamDescription.Shards {
		start, err := streams.GetShardIterator(ctx, &dynamodbstreams.GetShardIteratorInput{StreamArn: arn, ShardId: s.ShardId, ShardIteratorType: types.ShardIteratorTypeLatest})
		if err != nil {
			return nil, err
		}
		shards = append(shards, &shard{streams, start.ShardIterator})
	}
	return shards, nil
}

// next returns what Lambda would: up to 100 records, or none.
func (s *shard) next(ctx context.Context) (batch events.DynamoDBEvent, err error) {
	page, err := s.streams.GetRecords(ctx, &dynamodbstreams.GetRecordsInput{ShardIterator: s.iterator, Limit: new(int32(100))})
	if err != nil {
		return batch, err
	}
	s.iterator = page.NextShardIterator
	for _, r := range page.Records {
		keys := map[string]events.DynamoDBAttributeValue{}
		for name, key := range r.Dynamodb.Keys {
			keys[name] = events.NewStringAttribute(key.(*types.AttributeValueMemberS).Value)
		}
		batch.Records = append(batch.Records, events.DynamoDBEventRecord{
			EventName: string(r.EventName), Change: events.DynamoDBStreamRecord{Keys: keys, SequenceNumber: *r.Dynamodb.SequenceNumber},
		})
	}
	return batch, nil
}

// feed is a shard and the function that it triggers.
type feed struct {
	*shard
	handle func(context.Context, events.DynamoDBEvent) error
}

// feeds connects both streams to their handlers, from now on.
func (d *deployment) feeds(ctx context.Context) ([]feed, error) {
	intake, err := d.lab.follow(ctx, d.tables.Intake)
	if err != nil {
		return nil, err
	}
	inbox, err := d.lab.follow(ctx, d.tables.Inbox)
	var feeds []feed
	for _, s := range intake {
		feeds = append(feeds, feed{s, func(ctx context.Context, batch events.DynamoDBEvent) (err error) {
			// As the mapping's filter does.
			if slices.ContainsFunc(batch.Records, func(r events.DynamoDBEventRecord) bool { return r.EventName == "INSERT" }) {
				_, err = d.capture(ctx, batch)
			}
			return err
		}})
	}
	for _, s := range inbox {
		feeds = append(feeds, feed{s, func(ctx context.Context, batch events.DynamoDBEvent) error {
			payload, _ := json.Marshal(batch)
			_, err := d.live(ctx, payload)
			return err
		}})
	}
	return feeds, err
}

// drain hands every record that waits to its function.
func drain(ctx context.Context, feeds []feed) error {
	for _, f := range feeds {
		for {
			batch, err := f.next(ctx)
			if err != nil {
				return err
			}
			if len(batch.Records) == 0 {
				break
			}
			if err := f.handle(ctx, batch); err != nil {
				return err
			}
		}
	}
	return nil
}
