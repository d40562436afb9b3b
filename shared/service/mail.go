package service

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"github.com/belfry-notify/belfry/shared/internal/digest"
	"github.com/belfry-notify/belfry/shared/internal/keyring"
	"github.com/belfry-notify/belfry/shared/internal/letter"
	"github.com/belfry-notify/belfry/shared/internal/mail"
	"github.com/belfry-notify/belfry/shared/internal/transport"
)

// A directory takes mail as fast as it comes.
const pickupRate = 1000

// Mailer builds the handler that sends opt-in mail and prepared digests, on its
// schedule and when it is woken. While email is off or paused it does nothing.
func Mailer(ctx context.Context, o Options) (Handler[Tick, Summary], error) {
	p, err := assemble(ctx, o)
	if err != nil || !p.sendsMail() {
		return idle, err
	}
	if p.APIURL == "" {
		return nil, errors.New("BELFRY_API_URL is needed for unsubscribe links; give the API's public address")
	}
	key, err := p.key(ctx, "SIGNING_KEY", p.SigningKey)
	if err != nil {
		return nil, err
	}
	sender, err := p.transport(ctx, p.EmailConfigurationSet)
	if err != nil {
		return nil, err
	}
	planner := p.digests(key)
	mailer := &mail.Mailer{
		Ledger: p.ledger, Checker: planner.Checker, Transport: sender, Limits: p.sendingLimits(), From: p.sender(),
		Brand: planner.Brand, Links: planner.Links, DraftWindow: planner.Draft,
		MaxAge: time.Duration(p.EmailMaxAge), Lookback: planner.Lookback, Meter: p.meter(), Log: p.log,
	}
	return func(ctx context.Context, tick Tick) (Summary, error) {
		summary, err := mailer.Run(ctx, tick.Work)
		return Summary(summary), p.logged(ctx, "the mailer failed", err)
	}, nil
}

// Digest builds the scheduled handler that prepares the digests which are due.
// While email is off or paused it does nothing.
func Digest(ctx context.Context, o Options) (Handler[Tick, Summary], error) {
	p, err := assemble(ctx, o)
	if err != nil || !p.sendsMail() {
		return idle, err
	}
	// It renders nothing, so it needs no key.
	worker := &digest.Worker{Planner: p.digests(nil), Wake: p.waker("mailer", p.MailerFunction), Log: p.log}
	return func(ctx context.Context, _ Tick) (Summary, error) {
		summary, err := worker.Run(ctx)
		return Summary(summary), p.logged(ctx, "the digest worker failed", err)
	}, nil
}

// Feedback builds the handler of the events that SES publishes to EventBridge.
func Feedback(ctx context.Context, o Options) (Handler[events.EventBridgeEvent, struct{}], error) {
	p, err := assemble(ctx, o)
	if err != nil {
		return nil, err
	}
	feedback := &mail.Feedback{Ledger: p.ledger, Suppressions: p.suppressions(), Meter: p.meter(), Log: p.log}
	return func(ctx context.Context, event events.EventBridgeEvent) (none struct{}, _ error) {
		var report mail.Report
		if err := json.Unmarshal(event.Detail, &report); err != nil {
			// The decoder's error could quote an address.
			return none, p.logged(ctx, "feedback failed", fmt.Errorf("event %s is not an SES report", event.ID))
		}
		return none, p.logged(ctx, "feedback failed", feedback.Take(ctx, &report))
	}, nil
}

func idle(context.Context, Tick) (Summary, error) { return Summary{}, nil }

// sendsMail is false while the inbox is off too, since mail leads to it.
func (p *parts) sendsMail() bool { return bool(p.Email && !p.EmailPaused && p.Inbox) }

func (p *parts) suppressions() *mail.Suppressions {
	return &mail.Suppressions{DB: p.db, Table: p.DirectoryTable, Now: p.now}
}

func (p *parts) digests(signingKey *keyring.Ring) *digest.Planner {
	return &digest.Planner{
		Ledger:   p.ledger,
		Checker:  &mail.Checker{Inbox: p.inbox, Preferences: p.preferences, Suppressions: p.suppressions()},
		Brand:    &letter.Brand{Product: p.ProductName, Logo: p.LogoURL, Color: p.BrandColor, AppURL: p.AppURL, APIURL: p.APIURL},
		Links:    &mail.Links{APIURL: p.APIURL, Key: signingKey},
		Lookback: time.Duration(p.DigestLookback),
	}
}

func (p *parts) sendingLimits() func(context.Context) (transport.Limits, error) {
	limits := transport.Limits{PerSecond: float64(p.EmailRate)}
	switch p.Transport {
	case "ses":
		return transport.SESLimits(p.aws, p.now)
	case "pickup":
		limits.PerSecond = pickupRate
	}
	return func(context.Context) (transport.Limits, error) { return limits, nil }
}
