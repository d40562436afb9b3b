package host

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodbstreams"
	"github.com/aws/aws-sdk-go-v2/service/dynamodbstreams/types"
)

const (
	// PollPeriod is how often Lambda polls a shard.
	PollPeriod = 250 * time.Millisecond

	batchSize   = 100
	maxAttempts = 3
	callTimeout = 30 * time.Second
)

// Stream feeds a table's keys-only stream to a function, like an event source
// mapping that starts at the trim horizon and reports batch item failures.
type Stream struct {
	client   *dynamodbstreams.Client
	arn      string
	function Function[events.DynamoDBEvent, events.DynamoDBEventResponse]

	mu sync.Mutex
	// iterators holds a position in each shard, or nil for one read to its end.
	iterators map[string]*string
}

// NewStream finds the stream of a table.
func NewStream(ctx context.Context, cfg aws.Config, table string, f Function[events.DynamoDBEvent, events.DynamoDBEventResponse]) (*Stream, error) {
	described, err := dynamodb.NewFromConfig(cfg).DescribeTable(ctx, &dynamodb.DescribeTableInput{TableName: &table})
	if err != nil {
		return nil, fmt.Errorf("find the stream of %s: %w", table, err)
	}
	return &Stream{
		client: dynamodbstreams.NewFromConfig(cfg), arn: aws.ToString(described.Table.LatestStreamArn),
		function: f, iterators: map[string]*string{},
	}, nil
}

// Drain returns once the function has had every record written before the call.
func (s *Stream) Drain(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.iterators) == 0 {
		if err := s.findShards(ctx); err != nil {
			clear(s.iterators)
			return fmt.Errorf("list a stream's shards: %w", err)
		}
	}
	for shard, iterator := range s.iterators {
		if iterator == nil {
			continue
		}
		if err := s.drainShard(ctx, shard); err != nil {
			// Iterators expire, as when a laptop sleeps. Functions expect records
			// more than once, so the next call simply starts over.
			clear(s.iterators)
			return fmt.Errorf("read a stream: %w", err)
		}
	}
	return nil
}

func (s *Stream) findShards(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	described, err := s.client.DescribeStream(ctx, &dynamodbstreams.DescribeStreamInput{StreamArn: &s.arn})
	if err != nil {
		return err
	}
	for _, shard := range described.StreamDescription.Shards {
		if _, known := s.iterators[*shard.ShardId]; known {
			continue
		}
		start, err := s.client.GetShardIterator(ctx, &dynamodbstreams.GetShardIteratorInput{
			StreamArn: &s.arn, ShardId: shard.ShardId, ShardIteratorType: types.ShardIteratorTypeTrimHorizon,
		})
		if err != nil {
			return err
		}
		s.iterators[*shard.ShardId] = start.ShardIterator
	}
	return nil
}

func (s *Stream) drainShard(ctx context.Context, shard string) error {
	for {
		call, cancel := context.WithTimeout(ctx, callTimeout)
		page, err := s.client.GetRecords(call, &dynamodbstreams.GetRecordsInput{ShardIterator: s.iterators[shard], Limit: aws.Int32(batchSize)})
		cancel()
		if err != nil {
			return err
		}
		s.deliver(ctx, s.eventRecords(page.Records))
		s.iterators[shard] = page.NextShardIterator
		if page.NextShardIterator == nil {
			return s.findShards(ctx)
		}
		if len(page.Records) < batchSize {
			return nil
		}
	}
}

// deliver offers a batch again from its first failed record, and in the end
// drops what is left so that the shard moves on.
func (s *Stream) deliver(ctx context.Context, batch []events.DynamoDBEventRecord) {
	for attempt := 0; attempt < maxAttempts && len(batch) > 0 && ctx.Err() == nil; attempt++ {
		if response, err := s.function(ctx, events.DynamoDBEvent{Records: batch}); err == nil {
			batch = batch[checkpoint(batch, response.BatchItemFailures):]
		}
	}
}

// checkpoint counts the records before the first failure. A failure that names
// no record of the batch fails all of it.
func checkpoint(batch []events.DynamoDBEventRecord, failures []events.DynamoDBBatchItemFailure) int {
	done := len(batch)
	for _, failure := range failures {
		failed := slices.IndexFunc(batch, func(r events.DynamoDBEventRecord) bool { return r.Change.SequenceNumber == failure.ItemIdentifier })
		done = min(done, max(failed, 0))
	}
	return done
}

func (s *Stream) eventRecords(records []types.Record) []events.DynamoDBEventRecord {
	batch := make([]events.DynamoDBEventRecord, len(records))
	for i, r := range records {
		batch[i] = events.DynamoDBEventRecord{
			AWSRegion: aws.ToString(r.AwsRegion), EventID: aws.ToString(r.EventID), EventName: string(r.EventName),
			EventSource: "aws:dynamodb", EventSourceArn: s.arn, EventVersion: aws.ToString(r.EventVersion),
			Change: events.DynamoDBStreamRecord{
				ApproximateCreationDateTime: events.SecondsEpochTime{Time: aws.ToTime(r.Dynamodb.ApproximateCreationDateTime)},
				Keys:                        eventKeys(r.Dynamodb.Keys),
				SequenceNumber:              aws.ToString(r.Dynamodb.SequenceNumber),
				SizeBytes:                   aws.ToInt64(r.Dynamodb.SizeBytes),
				StreamViewType:              string(r.Dynamodb.StreamViewType),
			},
		}
	}
	return batch
}

func eventKeys(keys map[string]types.AttributeValue) map[string]events.DynamoDBAttributeValue {
	converted := make(map[string]events.DynamoDBAttributeValue, len(keys))
	for name, key := range keys {
		switch key := key.(type) {
		case *types.AttributeValueMemberS:
			converted[name] = events.NewStringAttribute(key.Value)
		case *types.AttributeValueMemberN:
			converted[name] = events.NewNumberAttribute(key.Value)
		case *types.AttributeValueMemberB:
			converted[name] = events.NewBinaryAttribute(key.Value)
		}
	}
	return converted
}
