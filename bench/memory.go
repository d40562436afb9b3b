package main

import (
	"cmp"
	"context"

	"github.com/belfry-notify/belfry/shared/service"
)

// fanoutMemory runs the deployed binary against the responder.
func fanoutMemory(ctx context.Context, l *lab) ([]figure, error) {
	if err := l.build(ctx, "functions/fanout"); err != nil {
		return nil, err
	}
	small, err := peakFor(ctx, l, 10_000)
	if err != nil {
		return nil, err
	}
	large, err := peakFor(ctx, l, 1_000_000)
	return []figure{
		under("Peak memory at 10,000 recipients, MB", small, 64),
		under("Peak memory at 1,000,000 recipients, MB", large, 64),
		atMost("The larger peak over the smaller", max(small, large)/min(small, large), 1.25),
	}, err
}

func peakFor(ctx context.Context, l *lab, people int) (megabytes float64, err error) {
	d, stop, err := l.deployOnResponder(ctx, uuids(people))
	if err != nil {
		return 0, err
	}
	defer stop()
	id, err := d.announce(ctx)
	if err != nil {
		return 0, err
	}
	fanout, err := d.launch(ctx, "fanout", nil)
	if err != nil {
		return 0, err
	}
	err = d.expand(ctx, handlerOf[service.Tick, service.Summary](fanout), id, people)
	megabytes, stopErr := fanout.stop()
	return megabytes, cmp.Or(err, stopErr)
}
