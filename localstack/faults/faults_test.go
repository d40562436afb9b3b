package faults_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/belfry-notify/belfry/internal/testbed"
	"github.com/belfry-notify/belfry/localstack/faults"
	"github.com/belfry-notify/belfry/shared/schema"
)

// The faults that the DynamoDB layer deals with are tested there, through it.

func TestMain(m *testing.M) { testbed.Main(m) }

func put(t *testing.T, client *dynamodb.Client, table, id string) error {
	item := map[string]types.AttributeValue{"id": &types.AttributeValueMemberS{Value: id}}
	_, err := client.PutItem(t.Context(), &dynamodb.PutItemInput{TableName: &table, Item: item})
	return err
}

func count(t *testing.T, client *dynamodb.Client, table string) int {
	out, err := client.Scan(t.Context(), &dynamodb.ScanInput{TableName: &table})
	require.NoError(t, err)
	return len(out.Items)
}

func TestAFaultHitsOnlyTheCallsThatItMatches(t *testing.T) {
	t.Parallel()
	client, injector := testbed.Client()
	hit, spared := testbed.Table(t, schema.Intake()), testbed.Table(t, schema.Intake())
	injector.Next(1, faults.Op("PutItem").On(hit), faults.Down)

	require.NoError(t, put(t, client, spared, "a"))
	assert.Zero(t, count(t, client, hit))
	require.ErrorIs(t, put(t, client, hit, "a"), faults.ErrDown)
	require.NoError(t, put(t, client, hit, "b"))

	assert.Equal(t, 1, count(t, client, hit))
	assert.Len(t, injector.Calls(), 5)
	assert.Empty(t, injector.Calls())
}

func TestACrashLandsItsLastCallAndNoMore(t *testing.T) {
	t.Parallel()
	client, injector := testbed.Client()
	table := testbed.Table(t, schema.Intake())
	crash := &faults.Crash{After: 2}
	injector.Always(faults.Any, crash.Fault)

	require.NoError(t, put(t, client, table, "answered"))
	assert.False(t, crash.Happened())
	require.ErrorIs(t, put(t, client, table, "landed"), faults.ErrDown)
	assert.True(t, crash.Happened())
	require.ErrorIs(t, put(t, client, table, "unsent"), faults.ErrDown)

	injector.Heal()
	assert.Equal(t, 2, count(t, client, table))
}
