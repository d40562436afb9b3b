package transport

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sesv2"
)

// SES answers this call once a second, and a busy mailer starts more often.
const limitsLife = 10 * time.Second

// Limits are how much a provider lets an account send.
type Limits struct {
	PerSecond float64
	// PerDay is over a rolling 24 hours, and is not positive if there is no limit.
	PerDay    float64
	SentToday float64
}

// SESLimits returns a function that reads the account's limits.
func SESLimits(cfg aws.Config, now func() time.Time) func(context.Context) (Limits, error) {
	client := sesv2.NewFromConfig(cfg)
	var mu sync.Mutex
	var known Limits
	var readAt time.Time
	return func(ctx context.Context) (Limits, error) {
		mu.Lock()
		defer mu.Unlock()
		if now().Sub(readAt) < limitsLife {
			return known, nil
		}
		ctx, cancel := context.WithTimeout(ctx, sendTimeout)
		defer cancel()
		account, err := client.GetAccount(ctx, &sesv2.GetAccountInput{})
		if err != nil {
			return Limits{}, err
		}
		quota := account.SendQuota
		if quota == nil || quota.MaxSendRate <= 0 {
			return Limits{}, errors.New("SES gives the account no sending rate")
		}
		known, readAt = Limits{quota.MaxSendRate, quota.Max24HourSend, quota.SentLast24Hours}, now()
		return known, nil
	}
}
