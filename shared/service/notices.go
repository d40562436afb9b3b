package service

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"time"

	"github.com/belfry-notify/belfry/shared/internal/address"
	"github.com/belfry-notify/belfry/shared/internal/config"
	"github.com/belfry-notify/belfry/shared/internal/keyring"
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

func (p *parts) transport(ctx context.Context, configurationSet string) (transport.Transport, error) {
	switch p.Transport {
	case "ses":
		return transport.NewSES(p.aws, configurationSet), nil
	case "smtp":
		server, err := p.secret(ctx, "SMTP_URL", p.SMTPURL, func(url string) error {
			_, err := transport.NewSMTP(url)
			return err
		})
		return rotatingSMTP{server}, err
	}
	pickup, err := transport.NewPickup(p.PickupDir)
	if err != nil {
		return nil, fmt.Errorf("%sPICKUP_DIR: %w", config.Prefix, err)
	}
	return pickup, nil
}

// rotatingSMTP sends each mail with the password of the moment.
type rotatingSMTP struct{ server *keyring.Ring }

func (r rotatingSMTP) Send(ctx context.Context, m transport.Message) transport.Result {
	smtp, _ := transport.NewSMTP(r.server.Current(ctx)) // The ring holds only URLs that parse.
	return smtp.Send(ctx, m)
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
