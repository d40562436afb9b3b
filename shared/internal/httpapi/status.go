package httpapi

import (
	"cmp"
	"context"
	"net/http"

	"github.com/belfry-notify/belfry/shared/internal/ops"
)

type workStatus struct {
	Queues      []ops.Backlog `json:"queues" nullable:"false"`
	EmailPaused bool          `json:"emailPaused" doc:"Email is on, but nothing is being sent."`
	InboxOff    bool          `json:"inboxOff"`
}

type retryRequest struct {
	Queue string `json:"queue,omitempty" doc:"Leave out for all."`
}

type retried struct {
	Retried int `json:"retried"`
}

func (s *Server) statusRoutes(g group) {
	route(g, "GET /v1/status", http.StatusOK, "Show unfinished work", func(ctx context.Context, _ *struct{}) (*body[workStatus], error) {
		queues, err := s.Monitor.Backlogs(ctx)
		return reply(workStatus{queues, s.Explainer.Paused && !s.Explainer.EmailOff, s.Inbox.Off}, err)
	})
	route(g, "POST /v1/status/retry", http.StatusOK, "Make stuck work due", func(ctx context.Context, in *request[*retryRequest]) (*body[retried], error) {
		n, err := s.Monitor.Retry(ctx, cmp.Or(in.Body, &retryRequest{}).Queue)
		return reply(retried{n}, err)
	})
}
