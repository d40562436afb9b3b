package service

import (
	"context"

	"github.com/aws/aws-lambda-go/events"
	"golang.org/x/sync/errgroup"

	"github.com/belfry-notify/belfry/shared/idempotency"
	"github.com/belfry-notify/belfry/shared/internal/auth"
	"github.com/belfry-notify/belfry/shared/internal/config"
	"github.com/belfry-notify/belfry/shared/internal/httpapi"
	"github.com/belfry-notify/belfry/shared/internal/ingest"
	"github.com/belfry-notify/belfry/shared/internal/keyring"
	"github.com/belfry-notify/belfry/shared/internal/ops"
)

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
	gate := &auth.Gate{SecretKey: keys.producer, ReaderSecret: keys.reader, Claim: p.ReaderClaim, Now: p.now}
	if p.OIDCIssuer != "" {
		gate.Issuer = &auth.Issuer{URL: p.OIDCIssuer, Audience: p.OIDCAudience}
	}
	// The API adopts nothing. It looks at capture's queues and notices.
	capture, err := p.capture(nil)
	if err != nil {
		return nil, err
	}
	eraser, err := p.eraser(capture)
	if err != nil {
		return nil, err
	}
	digests := p.digests(keys.signing)
	server := &httpapi.Server{
		Gate: gate, Commands: p.commands, Events: p.events, Kinds: p.kinds, Recipients: p.recipients, Scopes: p.scopes,
		Poster: &ingest.Poster{
			Events: p.events, Kinds: p.kinds, IntakeTable: p.IntakeTable, Now: p.now,
			Keys:    idempotency.Store{Client: p.client, Table: p.DirectoryTable, Now: p.now},
			Signing: keys.signing, InboxOff: !bool(p.Inbox), NoRunner: p.NoticesRunner == config.RunnerNone,
		},
		Inbox: p.inbox, Preferences: p.preferences, Digests: digests,
		Explainer: &ops.Explainer{Checker: digests.Checker, Ledger: p.ledger, Notices: capture.Deliver.Notices, EmailOff: !bool(p.Email), Paused: !p.sendsMail()},
		Monitor:   p.monitor(eraser), Eraser: eraser, Hub: p.hub(), LiveURL: p.LiveURL, CORSOrigins: p.CORSOrigins, Log: p.log,
	}
	return behindGateway(server.Handler()), nil
}

type keys struct{ producer, reader, signing *keyring.Ring }

func (p *parts) keys(ctx context.Context) (k keys, err error) {
	var group errgroup.Group
	read := func(into **keyring.Ring, key string, setting config.Secret) {
		group.Go(func() (err error) {
			*into, err = p.key(ctx, key, setting)
			return err
		})
	}
	read(&k.producer, "SECRET_KEY", p.SecretKey)
	read(&k.reader, "READER_SECRET", p.ReaderSecret)
	read(&k.signing, "SIGNING_KEY", p.SigningKey)
	err = group.Wait()
	return k, err
}
