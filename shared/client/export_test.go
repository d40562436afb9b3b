package client

import (
	"context"
	"time"
)

// SetSleep replaces the wait between attempts.
func (c *Client) SetSleep(sleep func(context.Context, time.Duration) error) { c.sleep = sleep }
