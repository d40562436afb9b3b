package bank

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/expression"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

// byKey is a local index, so that it can be read consistently: the client takes
// an empty answer as proof that a payment was not made.
const byKey = "byKey"

const maxAttempts = 5

// table holds everything, beside the idempotency records:
//
//	pk                   sk
//	customer#{id}        account#{id}, pin, audit#{time}#{id}
//	number#{number}      payee
//	ledger#{account}     {time}#{id}
//	authorization#{id}   authorization
type table struct {
	client *dynamodb.Client
	name   string
}

type (
	item  = map[string]types.AttributeValue
	write = types.TransactWriteItem
)

func key(pk, sk string) item {
	return item{"pk": &types.AttributeValueMemberS{Value: pk}, "sk": &types.AttributeValueMemberS{Value: sk}}
}

// sortable is a time as text that sorts in time order.
func sortable(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000000000Z") }

func (t table) create(ctx context.Context) error {
	text := func(name string) types.AttributeDefinition {
		return types.AttributeDefinition{AttributeName: &name, AttributeType: types.ScalarAttributeTypeS}
	}
	sortedBy := func(name string) []types.KeySchemaElement {
		return []types.KeySchemaElement{{AttributeName: new("pk"), KeyType: types.KeyTypeHash}, {AttributeName: &name, KeyType: types.KeyTypeRange}}
	}
	_, err := t.client.CreateTable(ctx, &dynamodb.CreateTableInput{
		TableName: &t.name, BillingMode: types.BillingModePayPerRequest, KeySchema: sortedBy("sk"),
		AttributeDefinitions: []types.AttributeDefinition{text("pk"), text("sk"), text("idempotencyKey")},
		LocalSecondaryIndexes: []types.LocalSecondaryIndex{{
			IndexName: new(byKey), KeySchema: sortedBy("idempotencyKey"), Projection: &types.Projection{ProjectionType: types.ProjectionTypeAll},
		}},
	})
	if _, exists := errors.AsType[*types.ResourceInUseException](err); exists {
		return nil
	} else if err != nil {
		return err
	}
	if err := dynamodb.NewTableExistsWaiter(t.client).Wait(ctx, &dynamodb.DescribeTableInput{TableName: &t.name}, time.Minute); err != nil {
		return err
	}
	_, err = t.client.UpdateTimeToLive(ctx, &dynamodb.UpdateTimeToLiveInput{
		TableName: &t.name, TimeToLiveSpecification: &types.TimeToLiveSpecification{AttributeName: new("ttl"), Enabled: new(true)},
	})
	return err
}

// get leaves into as it is if there is no such item.
func (t table) get(ctx context.Context, key item, into any) error {
	out, err := t.client.GetItem(ctx, &dynamodb.GetItemInput{TableName: &t.name, Key: key, ConsistentRead: new(true)})
	if err != nil || len(out.Item) == 0 {
		return err
	}
	return attributevalue.UnmarshalMap(out.Item, into)
}

// query reads the last items of a range, last first. Index is nil for the table itself.
func (t table) query(ctx context.Context, index *string, where expression.KeyConditionBuilder, limit int32, into any) error {
	e := must(expression.NewBuilder().WithKeyCondition(where).Build())
	out, err := t.client.Query(ctx, &dynamodb.QueryInput{
		TableName: &t.name, IndexName: index, ConsistentRead: new(true), ScanIndexForward: new(false), Limit: &limit,
		KeyConditionExpression: e.KeyCondition(), ExpressionAttributeNames: e.Names(), ExpressionAttributeValues: e.Values(),
	})
	if err != nil {
		return err
	}
	return attributevalue.UnmarshalListOfMaps(out.Items, into)
}

// insert stores a record under a key that must be new.
func (t table) insert(key item, record any) write {
	stored := must(attributevalue.MarshalMap(record))
	maps.Copy(stored, key)
	return write{Put: &types.Put{TableName: &t.name, Item: stored, ConditionExpression: new("attribute_not_exists(pk)")}}
}

func (t table) update(key item, change expression.UpdateBuilder, condition expression.ConditionBuilder) write {
	e := must(expression.NewBuilder().WithUpdate(change).WithCondition(condition).Build())
	return write{Update: &types.Update{
		TableName: &t.name, Key: key, UpdateExpression: e.Update(), ConditionExpression: e.Condition(),
		ExpressionAttributeNames: e.Names(), ExpressionAttributeValues: e.Values(),
		ReturnValuesOnConditionCheckFailure: types.ReturnValuesOnConditionCheckFailureAllOld,
	}}
}

// transact is for writes that need no idempotency key. The SDK does not retry a
// transaction that met another on the same item.
func (t table) transact(ctx context.Context, writes ...write) error {
	conflict := func(r types.CancellationReason) bool { return aws.ToString(r.Code) == "TransactionConflict" }
	for attempt := 1; ; attempt++ {
		_, err := t.client.TransactWriteItems(ctx, &dynamodb.TransactWriteItemsInput{TransactItems: writes})
		cancelled, ok := errors.AsType[*types.TransactionCanceledException](err)
		if !ok || attempt == maxAttempts || !slices.ContainsFunc(cancelled.CancellationReasons, conflict) {
			return err
		}
		time.Sleep(rand.N(10 * time.Millisecond << attempt))
	}
}

// refused reports whether write i of a transaction failed its condition. If so,
// and found is not nil, found receives the item that an update met.
func refused(err error, i int, found any) bool {
	cancelled, ok := errors.AsType[*types.TransactionCanceledException](err)
	if !ok || i >= len(cancelled.CancellationReasons) || aws.ToString(cancelled.CancellationReasons[i].Code) != "ConditionalCheckFailed" {
		return false
	}
	return found == nil || attributevalue.UnmarshalMap(cancelled.CancellationReasons[i].Item, found) == nil
}

func is(name string, value any) expression.ConditionBuilder {
	return expression.Name(name).Equal(expression.Value(value))
}

func set(name string, value any) expression.UpdateBuilder {
	return expression.Set(expression.Name(name), expression.Value(value))
}

func partition(pk string) expression.KeyConditionBuilder {
	return expression.Key("pk").Equal(expression.Value(pk))
}

// must is for encoding and expression building, which fail only on a programming error.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
