package rights_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/belfry-notify/belfry/internal/testbed/rights"
)

func TestAnUnlistedCallAlwaysFailsAndAnUnusedRightOnlyInAFullRun(t *testing.T) {
	const get, put = "api dynamodb:GetItem WORK_TABLE", "api dynamodb:PutItem WORK_TABLE"
	var calls rights.Recorder
	calls.Record("api", "dynamodb:GetItem", "WORK_TABLE")

	require.NoError(t, calls.Check([]string{get}, true))
	require.NoError(t, calls.Check([]string{get, put}, false))
	assert.Regexp(t, "^AWS would deny .*\n"+get+"$", calls.Check([]string{put}, false))
	assert.Regexp(t, "^no test used .*\n"+put+"$", calls.Check([]string{get, put}, true))
}
