package service

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"time"

	"github.com/belfry-notify/belfry/shared/internal/address"
	"github.com/belfry-notify/belfry/shared/internal/config"
	"github.com/belfry-notify/belfry/shared/internal/notice"
	"github.com/belfry-notify/belfry/shared/internal/transport"
)

// Notices builds the handler that delivers security notices, on its schedule
// and when it is woken. Unless BELFRY_NOTICES_RUNNER names this process, it says
// so and delivers nothing.
func Notices(ctx context.Context, o Options) (Handler[Tick, Summary], error) {
	p, err := assemble(ctx, o)
	if err != nil {
		return nil, err
	}
	if p.NoticesRunner != p.role {
		p.log.InfoContext(ctx, "this process delivers no security notices", "runner", p.NoticesRunner, "process", p.role)
		return idle, nil
	}
	sender, err := p.transport(ctx, p.NoticesConfigurationSet)
	if err != nil {
		return nil, err
	}
	relay, err := p.relay(sender)
	if err != nil {
		return nil, err
	}
	p.log.InfoContext(ctx, "security notice relay is live",
		"holder", p.holder, "lease", time.Duration(p.NoticesLease).String(), "batch", p.NoticesBatch, "transport", p.Transport)
	return func(ctx context.Context, tick Tick) (Summary, error) {
		report, err := relay.Sweep(ctx, tick.Work)
		return Summary{Done: len(report.Delivered), Waiting: len(report.Failed)}, p.logged(ctx, "the security notice sweep failed", err)
	}, nil
}

func (p *parts) transport(ctx context.Context, configurationSet string) (sender transport.Transport, err error) {
	key := "PICKUP_DIR"
	switch p.Transport {
	case "ses":
		return transport.NewSES(p.aws, configurationSet), nil
	case "pickup":
		sender, err = transport.NewPickup(p.PickupDir)
	default:
		var server string
		key = "SMTP_URL"
		if server, err = p.secret(ctx, key, p.SMTPURL); err != nil {
			return nil, err
		}
		sender, err = transport.NewSMTP(server)
	}
	if err != nil {
		return nil, fmt.Errorf("%s%s: %w", config.Prefix, key, err)
	}
	return sender, nil
}

func (p *parts) sender() transport.Mailbox {
	name, from, _ := address.ParseMailbox(p.Sender) // Loading the settings has checked it.
	return transport.Mailbox{Name: cmp.Or(name, p.ProductName), Address: from}
}

func (p *parts) relay(sender transport.Transport) (*notice.Relay, error) {
	store, err := notice.NewStore(p.client, p.Settings, p.holder, p.now)
	if err != nil {
		return nil, err
	}
	app, _ := url.Parse(p.AppURL) // Loading the settings has checked it.
	return &notice.Relay{
		Store: store, Recipients: p.recipients, Transport: sender, Batch: p.NoticesBatch, Log: p.log,
		Letterhead: notice.Letterhead{From: p.sender(), Product: p.ProductName, AppURL: app, Contact: p.NoticesContact},
		Audit:      notice.Audit{Table: p.AuditTable, PartitionKey: p.AuditKey},
	}, nil
}
