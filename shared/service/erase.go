package service

import (
	"github.com/belfry-notify/belfry/shared/internal/dynamo"
	"github.com/belfry-notify/belfry/shared/internal/erase"
	"github.com/belfry-notify/belfry/shared/internal/ingest"
	"github.com/belfry-notify/belfry/shared/internal/live"
	"github.com/belfry-notify/belfry/shared/internal/mail"
	"github.com/belfry-notify/belfry/shared/internal/wire"
	"github.com/belfry-notify/belfry/shared/lease"
)

func (p *parts) eraser(capture *ingest.Capture) (*erase.Eraser, error) {
	queue, err := lease.New(lease.Config{Client: p.client, Table: p.WorkTable, Name: erase.Queue, Holder: p.holder, Term: ingest.Term, Now: p.now})
	return &erase.Eraser{
		Queue: queue, Capture: capture, Suppressions: p.suppressions(), Log: p.log, Now: p.now,
		Partitions: func(person wire.ID) []dynamo.Ref {
			return []dynamo.Ref{
				{Table: p.WorkTable, PK: mail.Partition(person)},
				{Table: p.InboxTable, PK: string(person)},
				{Table: p.DirectoryTable, PK: p.preferences.Ref(person).PK},
				{Table: p.DirectoryTable, PK: live.Partition(person)},
			}
		},
	}, err
}
