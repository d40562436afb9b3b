package ops

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/belfry-notify/belfry/shared/internal/dynamo"
	"github.com/belfry-notify/belfry/shared/internal/problem"
	"github.com/belfry-notify/belfry/shared/lease"
)

const (
	// maxExamined bounds what one request reads of a queue.
	maxExamined = 2000
	maxReasons  = 20
)

// Monitor looks at the queues of unfinished work.
type Monitor struct {
	Queues map[string]*lease.Queue
	// Resting names the queues whose work is meant to wait, by a switch.
	Resting []string
	Now     func() time.Time
}

// Backlog describes one queue.
type Backlog struct {
	Name   string `json:"name"`
	Total  int    `json:"total" doc:"Unfinished rows, up to 2,000."`
	Capped bool   `json:"capped" doc:"There are more, and every figure is of those that are due soonest."`
	Due    int    `json:"due"`
	Held   int    `json:"held"`
	Stuck  int    `json:"stuck" doc:"Rows that have failed, and wait out a back-off."`

	OldestDueAt *time.Time     `json:"oldestDueAt,omitempty"`
	Holders     map[string]int `json:"holders"`
	Reasons     []Waiting      `json:"reasons" nullable:"false" doc:"The 20 commonest."`
}

// Waiting counts the rows that were parked for one reason.
type Waiting struct {
	Reason   string `json:"reason"`
	Count    int    `json:"count"`
	Failures int    `json:"failures" doc:"The most that any of them has had."`
}

// Backlogs describes every queue, by name.
func (m *Monitor) Backlogs(ctx context.Context) ([]Backlog, error) {
	var backlogs []Backlog
	for _, name := range slices.Sorted(maps.Keys(m.Queues)) {
		rows, err := m.Queues[name].First(ctx, maxExamined+1)
		if err != nil {
			return nil, err
		}
		b := describe(rows[:min(len(rows), maxExamined)], m.Now())
		b.Name, b.Capped = name, len(rows) > maxExamined
		backlogs = append(backlogs, b)
	}
	return backlogs, nil
}

func describe(rows []lease.Status, now time.Time) Backlog {
	b := Backlog{Total: len(rows), Holders: map[string]int{}, Reasons: []Waiting{}}
	reasons := map[string]Waiting{}
	for _, row := range rows {
		switch {
		case row.Until.After(now):
			b.Held++
			b.Holders[row.Holder]++
		case !row.Due.After(now):
			b.Due++
			b.OldestDueAt = cmp.Or(b.OldestDueAt, &row.Due)
		case row.Failures > 0:
			b.Stuck++
		}
		if w := reasons[row.Reason]; row.Reason != "" {
			reasons[row.Reason] = Waiting{row.Reason, w.Count + 1, max(w.Failures, row.Failures)}
		}
	}
	b.Reasons = slices.AppendSeq(b.Reasons, maps.Values(reasons))
	slices.SortFunc(b.Reasons, func(x, y Waiting) int { return cmp.Or(y.Count-x.Count, strings.Compare(x.Reason, y.Reason)) })
	b.Reasons = b.Reasons[:min(len(b.Reasons), maxReasons)]
	return b
}

// Retry makes the stuck rows of one queue due now or, given no name, of all.
func (m *Monitor) Retry(ctx context.Context, only string) (int, error) {
	if only != "" && m.Queues[only] == nil {
		return 0, problem.InvalidField.At("queue", "must be one of: %s", strings.Join(slices.Sorted(maps.Keys(m.Queues)), ", "))
	}
	var retried atomic.Int64
	for name, queue := range m.Queues {
		if only != "" && name != only {
			continue
		}
		rows, err := queue.First(ctx, maxExamined)
		if err != nil {
			return 0, err
		}
		stuck := slices.DeleteFunc(rows, func(row lease.Status) bool { return row.Failures == 0 || !row.Due.After(m.Now()) })
		err = dynamo.Each(ctx, stuck, func(ctx context.Context, row lease.Status) error {
			err := queue.Hasten(ctx, row.Key)
			if err == nil {
				retried.Add(1)
			} else if errors.Is(err, lease.ErrRefused) {
				return nil
			}
			return err
		})
		if err != nil {
			return 0, err
		}
	}
	return int(retried.Load()), nil
}

// Overdue is how long the longest-due row has waited for a worker.
func (m *Monitor) Overdue(ctx context.Context) (longest time.Duration, err error) {
	for name, queue := range m.Queues {
		if slices.Contains(m.Resting, name) {
			continue
		}
		due, err := queue.Due(ctx, 1)
		if err != nil {
			return 0, err
		}
		if len(due) > 0 {
			longest = max(longest, m.Now().Sub(due[0].Due))
		}
	}
	return longest, nil
}
