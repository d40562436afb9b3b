package ingest

import (
	"context"
	"time"

	"github.com/belfry-notify/belfry/shared/internal/dynamo"
	"github.com/belfry-notify/belfry/shared/internal/event"
	"github.com/belfry-notify/belfry/shared/internal/inbox"
	"github.com/belfry-notify/belfry/shared/internal/intake"
	"github.com/belfry-notify/belfry/shared/internal/wire"
)

// Commands resolves, withdraws and marks read.
type Commands struct {
	Events      *event.Store
	Rows        *inbox.Rows
	IntakeTable string
	Now         func() time.Time
}

// Submit applies a command now or, if its event has no rows yet, leaves it in
// the intake table to wait for them.
func (c *Commands) Submit(ctx context.Context, command *event.Command) error {
	if err := command.Normalize(); err != nil {
		return err
	}
	if applied, err := c.apply(ctx, command); applied || err != nil {
		return err
	}
	body, err := wire.Marshal(command)
	if err != nil {
		return err
	}
	return c.Events.DB.Write(ctx, intake.Put(c.IntakeTable, intake.Type(command.Verb), body, c.Now()))
}

// apply reports false if the command has to wait. One for the whole event never
// does: it is a single write on the event, which every row is read through.
func (c *Commands) apply(ctx context.Context, command *event.Command) (bool, error) {
	resolution := event.Resolution{At: c.Now(), Reason: command.Reason, Transition: command.Transition, By: command.By}
	switch {
	case command.Recipients == nil && command.Verb == event.Resolve:
		return true, c.Events.Resolve(ctx, command.EventID, resolution)
	case command.Recipients == nil:
		return true, c.Events.Withdraw(ctx, command.EventID)
	}
	e, err := c.Events.Get(ctx, command.EventID)
	if e == nil || e.State != event.Done {
		return false, err
	}
	change := map[event.Verb]inbox.Change{
		event.Resolve: inbox.Resolve(resolution), event.Withdraw: inbox.Withdraw, event.Read: inbox.Seen,
	}[command.Verb]
	return true, dynamo.Each(ctx, command.Recipients, func(ctx context.Context, reader wire.ID) error {
		_, _, err := c.Rows.Change(ctx, reader, inbox.RowID(e, reader), change)
		return err
	})
}
