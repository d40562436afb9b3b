package service

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"github.com/belfry-notify/belfry/shared/internal/config"
	"github.com/belfry-notify/belfry/shared/internal/deliver"
	"github.com/belfry-notify/belfry/shared/internal/dynamo"
	"github.com/belfry-notify/belfry/shared/internal/event"
	"github.com/belfry-notify/belfry/shared/internal/inbox"
	"github.com/belfry-notify/belfry/shared/internal/ingest"
	"github.com/belfry-notify/belfry/shared/internal/kind"
	"github.com/belfry-notify/belfry/shared/internal/notice"
	"github.com/belfry-notify/belfry/shared/internal/recipient"
	"github.com/belfry-notify/belfry/shared/internal/scope"
	"github.com/belfry-notify/belfry/shared/lease"
)

// Lambda allows a function 10 seconds to start.
const secretTimeout = 5 * time.Second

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

	events     *event.Store
	kinds      *kind.Store
	recipients *recipient.Store
	scopes     *scope.Store
	rows       *inbox.Rows
	commands   *ingest.Commands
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
	p := &parts{Settings: settings, aws: *o.AWS, client: dynamodb.NewFromConfig(*o.AWS), log: o.Log, wake: o.Wake}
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
	p.commands = &ingest.Commands{Events: p.events, Rows: p.rows, IntakeTable: p.IntakeTable, Now: p.now}
	return p, nil
}

func (p *parts) runAs(role string) { p.role, p.holder = role, lease.HolderName(role) }

func (p *parts) deliverer() (*deliver.Deliverer, error) {
	notices, err := notice.NewStore(p.client, p.Settings, p.holder, p.now)
	return &deliver.Deliverer{DB: p.db, Rows: p.rows, Notices: notices, Recipients: p.recipients, Scopes: p.scopes}, err
}

// secret returns the value of a setting that may be in Secrets Manager.
func (p *parts) secret(ctx context.Context, key string, setting config.Secret) (string, error) {
	if !setting.InSecretsManager() {
		return string(setting), nil
	}
	ctx, cancel := context.WithTimeout(ctx, secretTimeout)
	defer cancel()
	out, err := secretsmanager.NewFromConfig(p.aws).GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{SecretId: aws.String(string(setting))})
	if err != nil {
		return "", fmt.Errorf("read %s%s from Secrets Manager: %w", config.Prefix, key, err)
	}
	// A secret that was set from a file ends in a newline.
	return strings.TrimSpace(aws.ToString(out.SecretString)), nil
}
