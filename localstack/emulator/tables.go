package emulator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/belfry-notify/belfry/shared/schema"
)

// CreateTables creates those of Belfry's tables that do not exist yet.
func (e *Emulator) CreateTables(ctx context.Context, prefix string) (schema.Names, error) {
	names := schema.Names{
		Intake: prefix + "-intake", Inbox: prefix + "-inbox", Work: prefix + "-work", Directory: prefix + "-directory",
	}
	return names, errors.Join(
		e.CreateTable(ctx, names.Intake, schema.Intake()),
		e.CreateTable(ctx, names.Inbox, schema.Inbox()),
		e.CreateTable(ctx, names.Work, schema.Work()),
		e.CreateTable(ctx, names.Directory, schema.Directory()),
	)
}

// CreateTable creates a table unless it exists. It leaves TTL off, as if AWS
// were late in tidying up, which every reader must allow for.
func (e *Emulator) CreateTable(ctx context.Context, name string, table schema.Table) error {
	client := dynamodb.NewFromConfig(e.Config())
	_, err := client.CreateTable(ctx, createInput(name, table))
	if _, exists := errors.AsType[*types.ResourceInUseException](err); err != nil && !exists {
		return fmt.Errorf("create table %s: %w", name, err)
	}
	waiter := dynamodb.NewTableExistsWaiter(client, func(o *dynamodb.TableExistsWaiterOptions) {
		o.MinDelay, o.MaxDelay = 20*time.Millisecond, time.Second
	})
	return waiter.Wait(ctx, &dynamodb.DescribeTableInput{TableName: &name}, time.Minute)
}

func createInput(name string, table schema.Table) *dynamodb.CreateTableInput {
	in := &dynamodb.CreateTableInput{TableName: &name, BillingMode: types.BillingModePayPerRequest}
	in.KeySchema = defineKeys(in, table.PartitionKey, table.SortKey)
	if table.Stream {
		in.StreamSpecification = &types.StreamSpecification{StreamEnabled: aws.Bool(true), StreamViewType: types.StreamViewTypeKeysOnly}
	}
	for _, index := range table.Indexes {
		projection := &types.Projection{ProjectionType: types.ProjectionTypeAll}
		if index.Include != nil {
			projection = &types.Projection{ProjectionType: types.ProjectionTypeInclude, NonKeyAttributes: index.Include}
		}
		if index.PartitionKey.Name == "" {
			in.LocalSecondaryIndexes = append(in.LocalSecondaryIndexes, types.LocalSecondaryIndex{
				IndexName: &index.Name, KeySchema: defineKeys(in, table.PartitionKey, index.SortKey), Projection: projection,
			})
			continue
		}
		in.GlobalSecondaryIndexes = append(in.GlobalSecondaryIndexes, types.GlobalSecondaryIndex{
			IndexName: &index.Name, KeySchema: defineKeys(in, index.PartitionKey, index.SortKey), Projection: projection,
		})
	}
	return in
}

// defineKeys returns a key schema and declares its attributes on the table.
func defineKeys(in *dynamodb.CreateTableInput, partition, sort schema.Attribute) []types.KeySchemaElement {
	var keys []types.KeySchemaElement
	add := func(attribute schema.Attribute, role types.KeyType) {
		keys = append(keys, types.KeySchemaElement{AttributeName: &attribute.Name, KeyType: role})
		declared := func(d types.AttributeDefinition) bool { return *d.AttributeName == attribute.Name }
		if !slices.ContainsFunc(in.AttributeDefinitions, declared) {
			in.AttributeDefinitions = append(in.AttributeDefinitions, types.AttributeDefinition{AttributeName: &attribute.Name, AttributeType: attribute.Type})
		}
	}
	add(partition, types.KeyTypeHash)
	if sort.Name != "" {
		add(sort, types.KeyTypeRange)
	}
	return keys
}
