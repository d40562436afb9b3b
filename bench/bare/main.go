// Command bare is the empty Lambda function that cold starts are compared with.
// It makes the calls on the tape that BARE_TAPE names.
package main

import (
	"context"
	"encoding/gob"
	"log"
	"os"
	"time"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/config"

	"github.com/belfry-notify/belfry/bench/tape"
)

func main() {
	start := time.Now()
	calls, err := load(os.Getenv("BARE_TAPE"))
	if err != nil {
		log.Fatal(err)
	}
	loading := time.Since(start)

	cfg, err := config.LoadDefaultConfig(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	player := tape.NewPlayer(cfg)
	// A function with its calls written out would load nothing, so it answers with the time to leave out.
	lambda.Start(func(ctx context.Context) (time.Duration, error) { return loading, player.Play(ctx, calls) })
}

func load(path string) (calls tape.Tape, err error) {
	tape.Register()
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return calls, gob.NewDecoder(file).Decode(&calls)
}
