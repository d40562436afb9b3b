// Package host does for handlers in this process what Lambda, API Gateway and
// EventBridge Scheduler do for deployed ones. It knows nothing of Belfry.
package host

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"
)

// Function is a Lambda handler.
type Function[In, Out any] func(context.Context, In) (Out, error)

// Host runs functions, and the loops that trigger them, until it is closed.
type Host struct {
	log *slog.Logger

	// Invocations outlive their triggers: one that is cut short leaves its
	// leases held, and its work then waits for them to lapse.
	work      context.Context
	abortWork context.CancelFunc
	triggers  context.Context
	closing   context.CancelFunc

	mu      sync.Mutex // orders Go against Close
	running sync.WaitGroup
}

// New returns a host that logs the failures of its functions.
func New(log *slog.Logger) *Host {
	h := &Host{log: log}
	h.work, h.abortWork = context.WithCancel(context.Background())
	h.triggers, h.closing = context.WithCancel(context.Background())
	return h
}

// Deploy gives a handler what Lambda would: a deadline, a life independent of
// its caller's, and a panic that ends one invocation only.
func Deploy[In, Out any](h *Host, name string, timeout time.Duration, handler func(context.Context, In) (Out, error)) Function[In, Out] {
	return func(_ context.Context, in In) (out Out, err error) {
		ctx, cancel := context.WithTimeout(h.work, timeout)
		defer cancel()
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
			if err != nil {
				h.log.Error("function failed", "function", name, "error", err)
			}
		}()
		return handler(ctx, in)
	}
}

// OneAtATime makes invocations queue, so that whoever runs f to its end knows
// that no earlier run still holds work.
func OneAtATime[In, Out any](f Function[In, Out]) Function[In, Out] {
	turn := make(chan struct{}, 1)
	return func(ctx context.Context, in In) (out Out, err error) {
		select {
		case turn <- struct{}{}:
			defer func() { <-turn }()
			return f(ctx, in)
		case <-ctx.Done():
			return out, ctx.Err()
		}
	}
}

// Go runs a task in the background, unless the host is closing. The task's
// context ends when it does.
func (h *Host) Go(task func(context.Context)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.triggers.Err() == nil {
		h.running.Go(func() { task(h.triggers) })
	}
}

// Every runs a task now, and then once a period.
func (h *Host) Every(period time.Duration, task func(context.Context)) {
	h.Go(func(ctx context.Context) {
		for tick := time.Tick(period); ctx.Err() == nil; {
			task(ctx)
			select {
			case <-tick:
			case <-ctx.Done():
			}
		}
	})
}

// Close stops the triggers and waits for the invocations that they began,
// cancelling those that are still running when ctx ends.
func (h *Host) Close(ctx context.Context) {
	h.mu.Lock()
	h.closing()
	h.mu.Unlock()
	defer h.abortWork()
	defer context.AfterFunc(ctx, h.abortWork)()
	h.running.Wait()
}
