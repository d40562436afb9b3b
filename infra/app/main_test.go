package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/belfry-notify/belfry/infra"
	"github.com/belfry-notify/belfry/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

func TestPropsReadTheSameFromAFileAndAFlag(t *testing.T) {
	want := infra.Props{AppURL: "https://bank.example", RetentionDays: 30}
	for _, context := range []any{
		map[string]any{"AppURL": "https://bank.example", "RetentionDays": 30.0},
		`{"appUrl": "https://bank.example", "retentionDays": 30}`,
	} {
		props, err := readProps(context)
		require.NoError(t, err)
		assert.Equal(t, want, props)
	}
}

func TestAMisspeltPropIsRefusedByName(t *testing.T) {
	_, err := readProps(map[string]any{"NoticeContact": "0800 123"})
	assert.ErrorContains(t, err, `unknown field "NoticeContact"`)
}
