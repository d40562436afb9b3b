package mail

import (
	"context"
	"math"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"golang.org/x/time/rate"

	"github.com/belfry-notify/belfry/shared/internal/dynamo"
	"github.com/belfry-notify/belfry/shared/internal/transport"
	"github.com/belfry-notify/belfry/shared/lease"
)

// share is how much of the provider's limits opt-in mail may use. The rest is
// for security notices.
const share = 0.8

// allowance is what the holder of the sender slot may send.
type allowance struct {
	limiter *rate.Limiter
	// room is what the daily quota had left when the slot was claimed.
	room  int
	spent atomic.Int64
	// hours counts the mail of earlier holders by the hour, because the
	// provider's own count lags.
	hours map[string]int
}

func newAllowance(limits transport.Limits, slot dynamo.Item, now time.Time) *allowance {
	a := &allowance{limiter: rate.NewLimiter(rate.Limit(limits.PerSecond*share), 1), room: math.MaxInt, hours: map[string]int{}}
	// The last holder may only just have sent, so the first mail waits its turn too.
	a.limiter.Allow()
	var stored struct {
		Hours map[string]int `dynamodbav:"hours"`
	}
	_ = dynamo.Decode(slot, &stored)
	ours := 0
	for back := range 25 {
		if hour := hourOf(now.Add(-time.Duration(back) * time.Hour)); stored.Hours[hour] > 0 {
			a.hours[hour] = stored.Hours[hour]
			ours += stored.Hours[hour]
		}
	}
	if limits.PerDay > 0 {
		a.room = int(limits.PerDay*share) - max(int(limits.SentToday), ours)
	}
	return a
}

func hourOf(t time.Time) string { return strconv.FormatInt(t.Unix()/3600, 10) }

func (a *allowance) pace(ctx context.Context) error { return a.limiter.Wait(ctx) }

func (a *allowance) spend() { a.spent.Add(1) }

// within is how many mails fit in a stretch of time, and in the quota.
func (a *allowance) within(d time.Duration) int {
	return min(int(math.Ceil(float64(a.limiter.Limit())*d.Seconds())), a.room-int(a.spent.Load()))
}

// recorded adds to a step on the slot what has been spent, and what is about to
// be: a holder that dies must not take its count with it.
func (a *allowance) recorded(step lease.Step, about int, now time.Time) lease.Step {
	hours := dynamo.Item{}
	for hour, n := range a.hours {
		hours[hour] = dynamo.N(int64(n))
	}
	hours[hourOf(now)] = dynamo.N(int64(a.hours[hourOf(now)]+about) + a.spent.Load())
	return step.Set("hours", &types.AttributeValueMemberM{Value: hours}).Set("v", dynamo.N(dynamo.Format))
}
