package localstack

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"github.com/belfry-notify/belfry/examples/bank"
	"github.com/belfry-notify/belfry/examples/reviews"
)

func isBank(path string) bool { return path == "/bank" || strings.HasPrefix(path, "/bank/") }

func isExample(path string) bool { return reviews.Serves(path) || isBank(path) }

// startExamples needs the API to be serving, since the apps save their kinds through it.
func (s *stack) startExamples(ctx context.Context) (http.Handler, error) {
	db := dynamodb.NewFromConfig(s.aws.Config())
	reviewsApp, reviewsErr := reviews.New(ctx, reviews.Config{
		DynamoDB: db, Table: "reviews-" + s.folder.state.ID, IntakeTable: s.tables.Intake,
		BelfryURL: s.info.URL, SecretKey: s.info.SecretKey, PickupDir: s.info.PickupDir, Now: s.clock.now, Logger: s.log,
	})
	bankApp, bankErr := bank.New(ctx, bank.Config{
		DynamoDB: db, Table: "bank-" + s.folder.state.ID, IntakeTable: s.tables.Intake,
		BelfryURL: s.info.URL, SecretKey: s.info.SecretKey, PickupDir: s.info.PickupDir, Now: s.clock.now, Logger: s.log,
	})
	if err := cmp.Or(reviewsErr, bankErr); err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle("/", reviewsApp)
	mux.Handle("/bank/", bankApp)
	return mux, nil
}
