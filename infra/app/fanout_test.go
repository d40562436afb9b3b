package main

import (
	"fmt"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/belfry-notify/belfry/internal/testbed"
	"github.com/belfry-notify/belfry/shared/client"
)

// testFanOut broadcasts to enough members for two segments.
func testFanOut(t *testing.T, d *deployment) {
	belfry, err := client.New(client.Config{URL: d.url, SecretKey: d.secretKey})
	require.NoError(t, err)
	members := make([]client.MemberChange, 500)
	for i := range members {
		members[i].ID = fmt.Sprint("member-", i)
	}
	_, err = belfry.SaveMembers(t.Context(), "all-hands", members)
	require.NoError(t, err)
	rows := func() int {
		db, _ := testbed.Client()
		all, err := db.Scan(t.Context(), &dynamodb.ScanInput{TableName: new(d.outputs["InboxTable"])})
		require.NoError(t, err)
		return len(all.Items)
	}
	before := rows()

	e := client.Event{
		Kind: "invitation", Scope: "all-hands", SourceID: "party", Data: map[string]string{"inviter": "Kim"},
		To: client.Audience{Members: true, Except: []string{"member-0"}},
	}
	require.NoError(t, belfry.Read(t.Context(), e.ID(), []string{"member-1"}))
	_, err = belfry.Send(t.Context(), "", e)
	require.NoError(t, err)

	eventually(t, func(c *assert.CollectT) {
		status, err := belfry.Status(t.Context(), e.ID())
		require.NoError(c, err)
		assert.Equal(c, client.Status{ID: e.ID(), Kind: e.Kind, Scope: e.Scope, SourceID: e.SourceID, State: "done", Written: 499, Skipped: 1}, status)
	})
	assert.Equal(t, before+499, rows())
	assert.Equal(t, []string{"Kim invited you"}, d.headlines(t, "member-499"))
	seen, err := belfry.Delivery(t.Context(), e.ID(), "member-1")
	require.NoError(t, err)
	assert.NotZero(t, seen.Row.ReadAt)
}
