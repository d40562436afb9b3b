package client

import (
	"context"
	"net/http"
	"time"
)

// Backlog is the work that a deployment has not finished.
type Backlog struct {
	Queues      []Queue `json:"queues"`
	EmailPaused bool    `json:"emailPaused"`
	InboxOff    bool    `json:"inboxOff"`
}

// Queue counts one sort of unfinished work.
type Queue struct {
	Name  string `json:"name"`
	Total int    `json:"total"`
	// Due rows wait for a worker, Held rows have one, and Stuck rows have failed
	// and are backing off.
	Due   int `json:"due"`
	Held  int `json:"held"`
	Stuck int `json:"stuck"`
	// Capped means that there are more rows than were counted.
	Capped      bool      `json:"capped"`
	OldestDueAt time.Time `json:"oldestDueAt,omitzero"`
	// Holders counts the rows that each worker holds.
	Holders map[string]int `json:"holders"`
	Reasons []StuckReason  `json:"reasons"`
}

// StuckReason is why some of a queue's rows have not gone through.
type StuckReason struct {
	Reason   string `json:"reason"`
	Count    int    `json:"count"`
	Failures int    `json:"failures"`
}

// Backlog reports on every queue.
func (c *Client) Backlog(ctx context.Context) (Backlog, error) {
	return call[Backlog](ctx, c, request{method: http.MethodGet, path: "/v1/status"})
}

// RetryStuck makes a queue's stuck rows due now, and returns how many. An empty
// name means every queue.
func (c *Client) RetryStuck(ctx context.Context, queue string) (int, error) {
	body := struct {
		Queue string `json:"queue,omitempty"`
	}{queue}
	answer, err := call[struct{ Retried int }](ctx, c, request{method: http.MethodPost, path: "/v1/status/retry", body: body})
	return answer.Retried, err
}
