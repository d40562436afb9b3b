package main

import (
	"maps"
	"strings"
	"testing"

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

	assert.Equal(t, 1, price(schema.Inbox(), nil, nil), "a refused write")
	assert.Equal(t, 1, price(schema.Inbox(), nil, with(plain, "x", strings.Repeat("x", 1017))), "exactly 1 KB")
	assert.Equal(t, 2, price(schema.Inbox(), with(plain, "x", strings.Repeat("x", 1018)), plain), "the larger of before and after")
	assert.Equal(t, 2, price(schema.Inbox(), nil, unread), "entering an index")
	assert.Equal(t, 2, price(schema.Inbox(), unread, plain), "leaving it")
	assert.Equal(t, 1, price(schema.Work(), due, with(due, "cursor", "c")), "an attribute that is not projected")
	assert.Equal(t, 2, price(schema.Work(), due, with(due, "dueReason", "r")), "one that is")
	assert.Equal(t, 3, price(schema.Work(), due, with(due, "dueAt", "2")), "a new index key")
}
