package main

import (
	"context"
	"errors"
	"log"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/belfry-notify/belfry/shared/client"
)

// priority times urgent events while a broadcast, with its rate lifted, fills
// both slots and saturates the emulator. It reports the slowest of each.
func priority(ctx context.Context, l *lab) ([]figure, error) {
	pickup := filepath.Join(l.dir, "pickup")
	if err := os.Mkdir(pickup, 0o700); err != nil {
		return nil, err
	}
	d, err := l.deploy(ctx, liftedRate, "NOTICES_RUNNER=local", "TRANSPORT=pickup", "PICKUP_DIR="+pickup,
		"SENDER=notices@example.com", "NOTICES_CONTACT=555 0100", "APP_URL=https://example.com", "PRODUCT_NAME=Bench")
	if err != nil {
		return nil, err
	}
	people := uuids(audience)
	if err := d.load(ctx, people); err != nil {
		return nil, err
	}
	stop, err := d.trigger(ctx)
	defer stop()
	if err != nil {
		return nil, err
	}
	broadcast, err := d.Send(ctx, "", announcement(client.Audience{Members: true}))
	if err != nil {
		return nil, err
	}
	var status client.Status
	refresh := func() (started bool, err error) {
		status, err = d.Status(ctx, broadcast.ID)
		return status.Written > 0, err
	}
	if err := await(refresh); err != nil {
		return nil, err
	}

	var notices, rows []float64
	for !status.Final() {
		to := client.Audience{Recipients: people[len(rows) : len(rows)+1]}
		pin, single := client.Event{Kind: "pin", SourceID: to.Recipients[0], To: to}, announcement(to)
		var probes errgroup.Group
		probes.Go(func() error {
			return d.probe(ctx, pin, &notices, func() (bool, error) {
				mails, err := filepath.Glob(filepath.Join(pickup, "*.eml"))
				return len(mails) > len(notices), err
			})
		})
		probes.Go(func() error {
			return d.probe(ctx, single, &rows, func() (bool, error) {
				status, err := d.Status(ctx, single.ID())
				return status.Written == 1, err
			})
		})
		if err := probes.Wait(); err != nil {
			return nil, err
		}
		if _, err := refresh(); err != nil {
			return nil, err
		}
	}
	if len(rows) == 0 {
		return nil, errors.New("the broadcast was over before anything could be sent")
	}
	log.Printf("  %d of each; medians: security notice %.2f s, one-person event %.2f s", len(rows), median(notices), median(rows))
	return []figure{
		atMost("A security notice during a broadcast, slowest, s", slices.Max(notices), 5),
		atMost("A one-person event during a broadcast, slowest, s", slices.Max(rows), 5),
	}, nil
}

// probe sends an event, and adds to seconds how long it takes to be delivered.
func (d *deployment) probe(ctx context.Context, e client.Event, seconds *[]float64, delivered func() (bool, error)) error {
	start := time.Now()
	if _, err := d.Send(ctx, "", e); err != nil {
		return err
	}
	err := await(delivered)
	*seconds = append(*seconds, time.Since(start).Seconds())
	return err
}

func await(happened func() (bool, error)) error {
	for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(50 * time.Millisecond) {
		if ok, err := happened(); ok || err != nil {
			return err
		}
	}
	return errors.New("nothing happened for a minute")
}
