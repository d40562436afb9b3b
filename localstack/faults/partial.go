package faults

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

// Unprocessed serves the first half of each table's part of a batch, and hands
// back the rest.
func Unprocessed(ctx context.Context, call Call, send Send) (any, error) {
	switch in := call.Input.(type) {
	case *dynamodb.BatchGetItemInput:
		served, left := map[string]types.KeysAndAttributes{}, map[string]types.KeysAndAttributes{}
		for table, request := range in.RequestItems {
			half := (len(request.Keys) + 1) / 2
			if half < len(request.Keys) {
				left[table] = types.KeysAndAttributes{Keys: request.Keys[half:]}
			}
			request.Keys = request.Keys[:half]
			served[table] = request
		}
		out, err := send(ctx, &dynamodb.BatchGetItemInput{RequestItems: served})
		if err == nil {
			out.(*dynamodb.BatchGetItemOutput).UnprocessedKeys = left
		}
		return out, err
	case *dynamodb.BatchWriteItemInput:
		served, left := map[string][]types.WriteRequest{}, map[string][]types.WriteRequest{}
		for table, requests := range in.RequestItems {
			half := (len(requests) + 1) / 2
			if half < len(requests) {
				left[table] = requests[half:]
			}
			served[table] = requests[:half]
		}
		out, err := send(ctx, &dynamodb.BatchWriteItemInput{RequestItems: served})
		if err == nil {
			out.(*dynamodb.BatchWriteItemOutput).UnprocessedItems = left
		}
		return out, err
	}
	return send(ctx, call.Input)
}

// ShortPage cuts a query's page at n items, as the 1 MB limit would.
func ShortPage(n int32) Fault {
	return func(ctx context.Context, call Call, send Send) (any, error) {
		in := *call.Input.(*dynamodb.QueryInput)
		if in.Limit == nil || *in.Limit > n {
			in.Limit = &n
		}
		return send(ctx, &in)
	}
}

// emptyPageMark makes a continuation key that leads back to where the query stood.
const emptyPageMark = "faults:emptyPage"

// EmptyPage answers a query with no items and a key to go on from.
func EmptyPage(_ context.Context, call Call, _ Send) (any, error) {
	key := map[string]types.AttributeValue{emptyPageMark: &types.AttributeValueMemberBOOL{Value: true}}
	maps.Copy(key, call.Input.(*dynamodb.QueryInput).ExclusiveStartKey)
	return &dynamodb.QueryOutput{LastEvaluatedKey: key}, nil
}

func resumeAfterEmptyPage(query *dynamodb.QueryInput) *dynamodb.QueryInput {
	if query.ExclusiveStartKey[emptyPageMark] == nil {
		return query
	}
	in := *query
	in.ExclusiveStartKey = nil
	if len(query.ExclusiveStartKey) > 1 {
		in.ExclusiveStartKey = maps.Clone(query.ExclusiveStartKey)
		delete(in.ExclusiveStartKey, emptyPageMark)
	}
	return &in
}

// LaggingIndex freezes each partition of a global index at the first answer it
// gives: rows written later do not appear, and finished ones do not leave.
// Consistent reads pass through.
func LaggingIndex() Fault {
	var frozen sync.Map
	return func(ctx context.Context, call Call, send Send) (any, error) {
		in, ok := call.Input.(*dynamodb.QueryInput)
		if !ok || in.IndexName == nil || aws.ToBool(in.ConsistentRead) || in.ExclusiveStartKey != nil {
			return send(ctx, call.Input)
		}
		partition := partitionOf(in)
		if out, ok := frozen.Load(partition); ok {
			page := *out.(*dynamodb.QueryOutput)
			if in.Limit != nil && int(*in.Limit) < len(page.Items) {
				page.Items, page.Count = page.Items[:*in.Limit], *in.Limit
			}
			return &page, nil
		}
		out, err := send(ctx, in)
		if err == nil {
			frozen.Store(partition, new(*out.(*dynamodb.QueryOutput)))
		}
		return out, err
	}
}

// partitionOf identifies a query by its strings, leaving out numbers such as the time.
func partitionOf(in *dynamodb.QueryInput) string {
	var values []string
	for _, value := range in.ExpressionAttributeValues {
		if s, ok := value.(*types.AttributeValueMemberS); ok {
			values = append(values, s.Value)
		}
	}
	slices.Sort(values)
	return fmt.Sprintf("%s %s %q", *in.TableName, *in.IndexName, values)
}
