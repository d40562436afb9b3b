package client_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/belfry-notify/belfry/localstack"
	"github.com/belfry-notify/belfry/shared/client"
)

func Example() {
	url, secretKey, stop := startBelfry()
	defer stop()
	ctx := context.Background()

	belfry, err := client.New(client.Config{URL: url, SecretKey: secretKey})
	check(err)
	_, err = belfry.PutKind(ctx, client.Kind{ID: "invitation", Label: "Invitation", Headline: "{{.inviter}} invited you"})
	check(err)

	event := client.Event{
		Kind:     "invitation",
		SourceID: "inv-17",
		To:       client.Audience{Recipients: []string{"ada"}},
		Data:     map[string]string{"inviter": "Kim"},
	}
	for range 2 {
		receipt, err := belfry.Send(ctx, "", event)
		check(err)
		fmt.Println("duplicate:", receipt.Duplicate)
	}

	event.Kind = "reminder"
	_, err = belfry.Send(ctx, "", event)
	if refusal, ok := errors.AsType[*client.Error](err); ok {
		fmt.Println(refusal.Code)
	}
	// Output:
	// duplicate: false
	// duplicate: true
	// UNKNOWN_KIND
}

// startBelfry runs the local stack in place of a deployment.
func startBelfry() (url, secretKey string, stop func()) {
	dir, err := os.MkdirTemp("", "belfry-example-")
	check(err)
	ctx, cancel := context.WithCancel(context.Background())
	ready, stopped := make(chan localstack.Info), make(chan struct{})
	go func() {
		check(localstack.Run(ctx, localstack.Options{Dir: dir, Ready: func(info localstack.Info) { ready <- info }}))
		check(os.RemoveAll(dir))
		close(stopped)
	}()
	info := <-ready
	return info.URL, info.SecretKey, func() { cancel(); <-stopped }
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
