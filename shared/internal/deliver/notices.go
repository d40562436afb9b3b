package deliver

import (
	"context"
	"fmt"

	"github.com/belfry-notify/belfry/shared/internal/event"
	"github.com/belfry-notify/belfry/shared/internal/kind"
	"github.com/belfry-notify/belfry/shared/internal/notice"
	"github.com/belfry-notify/belfry/shared/internal/recipient"
)

// OweNotices records a mandatory event's security notices, and returns their IDs.
func (d *Deliverer) OweNotices(ctx context.Context, record *event.Record, k *kind.Kind, e *event.Event) ([]string, error) {
	content, err := k.Render(e.Data)
	if err != nil {
		content = &kind.Content{Headline: k.Label}
	}
	accounts, err := d.Recipients.GetAll(ctx, e.To.Recipients)
	if err != nil {
		return nil, fmt.Errorf("owe the notices of event %s: %w", record.ID, err)
	}
	n := notice.Notice{
		EventID: record.ID, Kind: record.Kind, OccurredAt: record.OccurredAt, Evidence: string(e.Evidence), Content: notice.ContentOf(content),
	}
	var notices []notice.Notice
	for _, account := range accounts {
		// An event from before an erasure is still owed, while that is under way.
		if account.Voids(record.OccurredAt) && (account.Erasure != recipient.Erasing || record.OccurredAt.After(*account.ErasedAt)) {
			continue
		}
		// An intruder can change the address between the event and its capture.
		addresses := account.AddressesDuring(record.OccurredAt, record.StoredAt)
		// With several recipients, nothing says whose former addresses these are.
		if len(e.To.Recipients) == 1 {
			addresses = append(addresses, e.AlsoTo...)
		}
		if len(addresses) == 0 {
			addresses = []string{""}
		}
		n.Recipient, n.Name = account.ID, account.Name
		for _, address := range addresses {
			notices = append(notices, n.To(address))
		}
	}
	if len(e.To.Recipients) > 1 {
		n.Recipient, n.Name = e.To.Recipients[0], ""
		for _, address := range e.AlsoTo {
			notices = append(notices, n.To(address))
		}
	}
	due := record.OccurredAt
	if record.RowTime.After(record.StoredAt) {
		due = record.RowTime
	}
	return d.Notices.Owe(ctx, notices, due)
}
