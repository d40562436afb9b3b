package service

import (
	"context"
	"fmt"

	"github.com/aws/aws-lambda-go/events"
	"golang.org/x/sync/errgroup"

	"github.com/belfry-notify/belfry/shared/idempotency"
	"github.com/belfry-notify/belfry/shared/internal/auth"
	"github.com/belfry-notify/belfry/shared/internal/config"
	"github.com/belfry-notify/belfry/shared/internal/httpapi"
	"github.com/belfry-notify/belfry/shared/internal/inbox"
	"github.com/belfry-notify/belfry/shared/internal/ingest"
)

const minSecret = 32

// API builds the handler behind the HTTP API, for payload format 2.0.
func API(ctx context.Context, o Options) (Handler[events.APIGatewayV2HTTPRequest, events.APIGatewayV2HTTPResponse], error) {
	p, err := assemble(ctx, o)
	if err != nil {
		return nil, err
	}
	keys, err := p.keys(ctx)
	if err != nil {
		return nil, err
	}
	gate := &auth.Gate{SecretKey: keys.producer, ReaderSecret: []byte(keys.reader), Claim: p.ReaderClaim, Now: p.now}
	if p.OIDCIssuer != "" {
		gate.Issuer = &auth.Issuer{URL: p.OIDCIssuer, Audience: p.OIDCAudience}
	}
	server := &httpapi.Server{
		Gate: gate, Commands: p.commands, Events: p.events, Kinds: p.kinds, Recipients: p.recipients, Scopes: p.scopes,
		Poster: &ingest.Poster{
			Events: p.events, Kinds: p.kinds, IntakeTable: p.IntakeTable, Now: p.now,
			Keys:     &idempotency.Store{Client: p.client, Table: p.DirectoryTable, Secret: []byte(keys.signing), Now: p.now},
			InboxOff: !bool(p.Inbox), NoRunner: p.NoticesRunner == config.RunnerNone,
		},
		Inbox: &inbox.Inbox{
			Rows: p.rows, Events: p.events, Kinds: p.kinds, Scopes: p.scopes, Recipients: p.recipients, Off: !bool(p.Inbox), Now: p.now,
		},
		Hub: p.hub(), LiveURL: p.LiveURL, CORSOrigins: p.CORSOrigins, Log: p.log,
	}
	return behindGateway(server.Handler()), nil
}

type keys struct{ producer, reader, signing string }

func (p *parts) keys(ctx context.Context) (k keys, err error) {
	var group errgroup.Group
	read := func(into *string, key string, setting config.Secret) {
		group.Go(func() (err error) {
			if *into, err = p.secret(ctx, key, setting); err == nil && len(*into) < minSecret {
				err = fmt.Errorf("%s%s must be at least %d random characters, or the ARN of a secret that holds them", config.Prefix, key, minSecret)
			}
			return err
		})
	}
	read(&k.producer, "SECRET_KEY", p.SecretKey)
	read(&k.reader, "READER_SECRET", p.ReaderSecret)
	read(&k.signing, "SIGNING_KEY", p.SigningKey)
	err = group.Wait()
	return k, err
}
