package service

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	"github.com/aws/aws-lambda-go/lambdacontext"

	"github.com/belfry-notify/belfry/shared/internal/deliver"
	"github.com/belfry-notify/belfry/shared/internal/fanout"
	"github.com/belfry-notify/belfry/shared/internal/wire"
	"github.com/belfry-notify/belfry/shared/lease"
	"github.com/belfry-notify/belfry/shared/selector"
)

// Fanout builds the handler that expands large audiences, on its schedule and
// when it is woken.
func Fanout(ctx context.Context, o Options) (Handler[Tick, Summary], error) {
	return FanoutWith(nil)(ctx, o)
}

// FanoutWith is Fanout with a team's own selectors, by the names that events
// give in to.selector. Pass it to Start in a main package, and name that
// package in the construct's FanoutPackage.
func FanoutWith(selectors map[string]selector.Selector) func(context.Context, Options) (Handler[Tick, Summary], error) {
	selectors = maps.Clone(selectors)
	return func(ctx context.Context, o Options) (Handler[Tick, Summary], error) {
		for name, s := range selectors {
			if !wire.ID(name).Valid() || s == nil {
				return nil, fmt.Errorf("selector %q cannot be nil, and its name %s", name, wire.IDRule)
			}
		}
		p, err := assemble(ctx, o)
		if err != nil {
			return nil, err
		}
		expander, err := p.expander(selectors)
		if err != nil {
			return nil, err
		}
		return func(ctx context.Context, tick Tick) (Summary, error) {
			summary, err := expander.Run(ctx, tick.Work)
			return Summary(summary), p.logged(ctx, "the fan-out run failed", err)
		}, nil
	}
}

func (p *parts) expander(selectors map[string]selector.Selector) (*fanout.Expander, error) {
	planner, err := p.planner()
	if err != nil {
		return nil, err
	}
	deliverer, err := p.deliverer()
	if err != nil {
		return nil, err
	}
	deliverer.Writers = deliver.NewWriters()
	return &fanout.Expander{
		Directory: planner.Directory, Events: p.events, Kinds: p.kinds, Deliver: deliverer, Selectors: selectors,
		Queue: planner.Queue, Slots: p.FanoutSlots, Rate: p.FanoutRate, InboxOff: !bool(p.Inbox),
		// A template cannot put a function's name in its own settings.
		Wake: p.waker(fanout.Queue, cmp.Or(p.FanoutFunction, lambdacontext.FunctionName)),
		Log:  p.log, Now: p.now,
	}, nil
}

func (p *parts) planner() (*fanout.Planner, error) {
	queue, err := lease.New(lease.Config{Client: p.client, Table: p.WorkTable, Name: fanout.Queue, Holder: p.holder, Term: fanout.Term, Now: p.now})
	return &fanout.Planner{
		Directory: fanout.Directory{Recipients: p.recipients, Scopes: p.scopes},
		Events:    p.events, Queue: queue, Slots: p.FanoutSlots, Now: p.now,
	}, err
}
