package service

import (
	"context"

	"github.com/belfry-notify/belfry/shared/internal/erase"
	"github.com/belfry-notify/belfry/shared/internal/metric"
	"github.com/belfry-notify/belfry/shared/internal/ops"
	"github.com/belfry-notify/belfry/shared/lease"
)

func (p *parts) meter() metric.Meter { return metric.Meter{Log: p.log, Deployment: p.WorkTable} }

func (p *parts) monitor(eraser *erase.Eraser) *ops.Monitor {
	capture := eraser.Capture
	fresh, retries := capture.Deliver.Notices.Queues()
	m := &ops.Monitor{Now: p.now, Queues: map[string]*lease.Queue{
		"intake": capture.Queue, "notice": fresh, "notice-retry": retries, "fanout": capture.Fanout.Queue,
		"mail": p.ledger.Outbox, "digest": p.ledger.Pile, erase.Queue: eraser.Queue,
	}}
	if !p.sendsMail() {
		m.Resting = append(m.Resting, "mail", "digest")
	}
	if !p.Inbox {
		m.Resting = append(m.Resting, "fanout")
	}
	return m
}

// measure writes the metrics that the alarms watch. The sweep does it, so that
// they rise when the function that should do the work has stopped.
func (p *parts) measure(ctx context.Context, eraser *erase.Eraser) error {
	owed, err := eraser.Capture.Deliver.Notices.OldestOwed(ctx)
	if err != nil {
		return err
	}
	p.meter().Age(ctx, metric.OldestOwedNotice, owed)
	overdue, err := p.monitor(eraser).Overdue(ctx)
	if err == nil {
		p.meter().Age(ctx, metric.OldestDueWork, overdue)
	}
	return err
}
