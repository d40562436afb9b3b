package service

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"github.com/belfry-notify/belfry/shared/internal/config"
	"github.com/belfry-notify/belfry/shared/internal/deliver"
	"github.com/belfry-notify/belfry/shared/internal/dynamo"
	"github.com/belfry-notify/belfry/shared/internal/event"
	"github.com/belfry-notify/belfry/shared/internal/inbox"
	"github.com/belfry-notify/belfry/shared/internal/ingest"
	"github.com/belfry-notify/belfry/shared/internal/kind"
	"github.com/belfry-notify/belfry/shared/internal/mail"
	"github.com/belfry-notify/belfry/shared/internal/notice"
	"github.com/belfry-notify/belfry/shared/internal/preference"
	"github.com/belfry-notify/belfry/shared/internal/recipient"
	"github.com/belfry-notify/belfry/shared/internal/scope"
	"github.com/belfry-notify/belfry/shared/lease"
)

// parts are what every handler is built from. Making them calls nothing.
type parts struct {
	*config.Settings
	aws    aws.Config
	client *dynamodb.Client
	db     *dynamo.DB
	now    func() time.Time
	log    *slog.Logger
	wake   func(Tick)
	// role is "function", "local" or "verb", and starts the holder's name.
	role, holder string

	events      *event.Store
	kinds       *kind.Store
	recipients  *recipient.Store
	scopes      *scope.Store
	rows        *inbox.Rows
	inbox       *inbox.Inbox
	commands    *ingest.Commands
	ledger      *mail.Ledger
	preferences *preference.Store
}

func assemble(ctx context.Context, o Options) (*parts, error) {
	settings, err := config.Load(o.Env)
	if err != nil {
		return nil, err
	}
	if o.AWS == nil {
		cfg, err := awsconfig.LoadDefaultConfig(ctx)
		if err != nil {
			return nil, fmt.Errorf("load the AWS configuration: %w", err)
		}
		o.AWS = &cfg
	}
	if o.Now == nil {
		o.Now = time.Now
	}
	if o.Log == nil {
		o.Log = jsonLog(settings.LogLevel)
	}
	p := &parts{Settings: settings, aws: *o.AWS, client: dynamodb.NewFromConfig(*o.AWS, keepConnections), log: o.Log, wake: o.Wake}
	p.now = func() time.Time { return o.Now().UTC() }
	p.runAs(config.RunnerFunction)
	if o.Wake != nil {
		p.runAs(config.RunnerLocal)
	}

	retention := time.Duration(p.Retention)
	p.db = dynamo.New(p.client)
	p.events = &event.Store{DB: p.db, Table: p.WorkTable, Retention: retention, Now: p.now}
	p.kinds = &kind.Store{DB: p.db, Table: p.DirectoryTable, Now: p.now}
	p.recipients = &recipient.Store{DB: p.db, Table: p.DirectoryTable, Now: p.now}
	p.scopes = &scope.Store{DB: p.db, Table: p.DirectoryTable}
	p.rows = &inbox.Rows{DB: p.db, Table: p.InboxTable, Retention: retention, Now: p.now}
	p.commands = &ingest.Commands{Events: p.events, Rows: p.rows, Now: p.now}
	p.inbox = &inbox.Inbox{Rows: p.rows, Events: p.events, Kinds: p.kinds, Scopes: p.scopes, Recipients: p.recipients, Off: !bool(p.Inbox), Now: p.now}
	p.ledger, err = mail.NewLedger(p.client, p.WorkTable, p.holder, retention, p.now)
	p.preferences = &preference.Store{DB: p.db, Table: p.DirectoryTable, Replan: p.ledger.Replan, Now: p.now}
	return p, err
}

// keepConnections spares a handshake for each parallel call beyond the SDK's ten.
func keepConnections(o *dynamodb.Options) {
	if client, ok := o.HTTPClient.(*awshttp.BuildableClient); ok {
		o.HTTPClient = client.WithTransportOptions(func(t *http.Transport) { t.MaxIdleConnsPerHost = 2 * dynamo.Parallelism })
	}
}

func (p *parts) runAs(role string) { p.role, p.holder = role, lease.HolderName(role) }

func (p *parts) deliverer() (*deliver.Deliverer, error) {
	notices, err := notice.NewStore(p.client, p.Settings, p.holder, p.now)
	d := &deliver.Deliverer{DB: p.db, Events: p.events, Rows: p.rows, Notices: notices, Recipients: p.recipients, Scopes: p.scopes}
	if p.Email {
		admission := &mail.Admission{Ledger: p.ledger, Preferences: p.preferences, Wake: func(context.Context, []string) {}}
		if p.sendsMail() {
			admission.Wake = p.waker("mailer", p.MailerFunction)
		}
		d.Mail = admission
	}
	return d, err
}

// logged logs a handler's error, once, on its way out.
func (p *parts) logged(ctx context.Context, message string, err error) error {
	if err != nil {
		p.log.ErrorContext(ctx, message, "error", err)
	}
	return err
}
