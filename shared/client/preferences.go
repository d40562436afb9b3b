package client

import (
	"context"
	"errors"
	"net/http"

	"github.com/belfry-notify/belfry/shared/internal/problem"
)

// SeedPreferences saves preferences for a recipient who has none, and reports
// whether it did. It never replaces a reader's choice, even one made meanwhile.
func (c *Client) SeedPreferences(ctx context.Context, recipient string, p PreferenceChange) (bool, error) {
	first := struct {
		Version int64 `json:"version"`
		PreferenceChange
	}{0, p}
	_, err := call[struct{}](ctx, c, request{method: http.MethodPut, path: "/v1/recipients/%s/preferences", ids: []string{recipient}, body: first})
	if refusal, ok := errors.AsType[*Error](err); ok && refusal.Code == problem.PreferencesStale.Name {
		return false, nil
	}
	return err == nil, err
}
