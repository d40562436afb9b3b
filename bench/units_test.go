package main

import (
	"maps"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/stretchr/testify/assert"

	"github.com/belfry-notify/belfry/shared/schema"
)

func TestWritesArePricedByAWSsRules(t *testing.T) {
	with := func(base item, name, value string) item {
		changed := item{}
		maps.Copy(changed, base)
		changed[name] = &types.AttributeValueMemberS{Value: value}
		return changed
	}
	plain := with(with(nil, "pk", "a"), "sk", "b")
	unread := with(plain, "unread", "b")
	due := with(with(plain, "dueQueue", "q"), "dueAt", "1")

	assert.Equal(t, 1, writeUnits(schema.Inbox(), nil, nil), "a refused write")
	assert.Equal(t, 1, writeUnits(schema.Inbox(), nil, with(plain, "x", strings.Repeat("x", 1017))), "exactly 1 KB")
	assert.Equal(t, 2, writeUnits(schema.Inbox(), with(plain, "x", strings.Repeat("x", 1018)), plain), "the larger of before and after")
	assert.Equal(t, 2, writeUnits(schema.Inbox(), nil, unread), "entering an index")
	assert.Equal(t, 2, writeUnits(schema.Inbox(), unread, plain), "leaving it")
	assert.Equal(t, 1, writeUnits(schema.Work(), due, with(due, "cursor", "c")), "an attribute that is not projected")
	assert.Equal(t, 2, writeUnits(schema.Work(), due, with(due, "dueReason", "r")), "one that is")
	assert.Equal(t, 3, writeUnits(schema.Work(), due, with(due, "dueAt", "2")), "a new index key")
}

func TestReadsArePricedByAWSsRules(t *testing.T) {
	sized := func(bytes int) item {
		return item{"x": &types.AttributeValueMemberS{Value: strings.Repeat("x", bytes-1)}}
	}
	consistent := new(true)

	assert.InDelta(t, 1, readUnits(&dynamodb.GetItemInput{ConsistentRead: consistent}, &dynamodb.GetItemOutput{}), 0, "a missing item")
	assert.InDelta(t, 1, readUnits(&dynamodb.GetItemInput{}, &dynamodb.GetItemOutput{Item: sized(4097)}), 0, "two blocks at half price")
	assert.InDelta(t, 1, readUnits(
		&dynamodb.QueryInput{ConsistentRead: consistent}, &dynamodb.QueryOutput{Items: []item{sized(2048), sized(2048)}},
	), 0, "a query rounds its sum")
	assert.InDelta(t, 3, readUnits(
		&dynamodb.BatchGetItemInput{RequestItems: map[string]types.KeysAndAttributes{"t": {Keys: make([]item, 3), ConsistentRead: consistent}}},
		&dynamodb.BatchGetItemOutput{Responses: map[string][]item{"t": {sized(10), sized(10)}}},
	), 0, "a batch rounds each key, found or not")
}
