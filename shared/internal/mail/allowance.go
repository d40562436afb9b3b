package mail

import (
	"context"
	"maps"
	"math"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/belfry-notify/belfry/shared/internal/dynamo"
	"github.com/belfry-notify/belfry/shared/internal/transport"
	"github.com/belfry-notify/belfry/shared/lease"
)

// share is how much of the provider's limits opt-in mail may use. The rest is
// for security notices.
const share = 0.8

// The provider's count of the day's mail lags, by an unknown time. For this long
// after a send, the last holder's figure is trusted over a lower one.
const countLag = 15 * time.Minute

// allowance is what the holder of the sender slot may send.
type allowance struct {
	limiter *rate.Limiter
	// quota is for 24 hours, and used is as of the slot's claim.
	quota, used int
	spent       atomic.Int64
	earlier     tally
}

// tally is what the slot remembers between holders.
type tally struct {
	// Hours counts opt-in mail by the hour.
	Hours map[string]int `dynamodbav:"hours"`
	// Used is the whole account's count for the day, as of UsedAt.
	Used   int       `dynamodbav:"used"`
	UsedAt time.Time `dynamodbav:"usedAt"`
}

func newAllowance(limits transport.Limits, slot dynamo.Item, now time.Time) *allowance {
	a := &allowance{limiter: rate.NewLimiter(rate.Limit(limits.PerSecond*share), 1), quota: math.MaxInt}
	if limits.PerDay > 0 {
		a.quota = int(limits.PerDay * share)
	}
	// The last holder may only just have sent, so the first mail waits its turn too.
	a.limiter.Allow()
	_ = dynamo.Decode(slot, &a.earlier)
	maps.DeleteFunc(a.earlier.Hours, func(hour string, _ int) bool { return hour < hourOf(now.Add(-24*time.Hour)) })
	for _, n := range a.earlier.Hours {
		a.used += n
	}
	a.used = max(a.used, int(limits.SentToday))
	if now.Sub(a.earlier.UsedAt) < countLag {
		a.used = max(a.used, a.earlier.Used)
	}
	return a
}

func hourOf(t time.Time) string { return t.UTC().Format("2006010215") }

func (a *allowance) pace(ctx context.Context) error { return a.limiter.Wait(ctx) }

func (a *allowance) spend() { a.spent.Add(1) }

// within is how many mails fit in a stretch of time, and in the quota.
func (a *allowance) within(d time.Duration) int {
	return min(int(math.Ceil(float64(a.limiter.Limit())*d.Seconds())), a.quota-a.used-int(a.spent.Load()))
}

// recorded adds to a step on the slot what has been spent, and what is about to
// be: a holder that dies must not take its count with it.
func (a *allowance) recorded(step lease.Step, about int, now time.Time) lease.Step {
	n := int(a.spent.Load()) + about
	next := tally{Hours: map[string]int{}, Used: a.earlier.Used, UsedAt: a.earlier.UsedAt}
	maps.Copy(next.Hours, a.earlier.Hours)
	if n > 0 {
		next.Hours[hourOf(now)] += n
		next.Used, next.UsedAt = a.used+n, now
	}
	for name, value := range dynamo.Encode(nil, next) {
		step = step.Set(name, value)
	}
	return step
}
