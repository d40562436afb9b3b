// Package service wires Belfry together: settings in, Lambda handlers out. The
// deployed functions, the local stack and the command line all start here.
package service

import (
	"context"
	"log/slog"
	"os"
	"time"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/belfry-notify/belfry/shared/internal/config"
)

// Options say where a handler runs. The zero value is a Lambda function.
type Options struct {
	// Env holds the BELFRY_ settings. Nil is the process's environment.
	Env map[string]string
	// AWS defaults to the SDK's default configuration.
	AWS *aws.Config
	// Now defaults to time.Now.
	Now func() time.Time
	// Log defaults to JSON on standard error.
	Log *slog.Logger
	// Wake starts the handler that a Tick names, without waiting for it. Setting
	// it makes this process the "local" runner. Nil invokes the deployed function.
	Wake func(Tick)
}

// Handler handles one kind of Lambda event. It is safe for concurrent use.
type Handler[In, Out any] func(context.Context, In) (Out, error)

// Tick starts a worker: empty from its schedule, and with new work from a wake-up.
type Tick struct {
	// Job names the worker to wake: "notices", "fanout" or "mailer".
	Job string `json:"job,omitempty"`
	// Work names rows that are too new for the due index to show.
	Work []string `json:"work,omitempty"`
}

// Summary counts the work that a run finished, and the work that it left waiting.
type Summary struct {
	Done    int `json:"done"`
	Waiting int `json:"waiting"`
}

// CheckSettings reports what would stop start-up, without calling AWS.
func CheckSettings(env map[string]string) error {
	_, err := config.Load(env)
	return err
}

// Start builds a handler and serves it as a Lambda function. It does not return.
func Start[In, Out any](build func(context.Context, Options) (Handler[In, Out], error)) {
	handler, err := build(context.Background(), Options{})
	if err != nil {
		jsonLog(slog.LevelInfo).Error("cannot start", "error", err)
		os.Exit(1)
	}
	lambda.Start(handler)
}

func jsonLog(level slog.Level) *slog.Logger {
	return slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: level}))
}
