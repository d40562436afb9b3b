package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/belfry-notify/belfry/localstack"
)

// hintTime runs the local stack, and has hint.mjs watch a bell in Chromium.
func hintTime(ctx context.Context, l *lab) ([]figure, error) {
	chromium, err := exec.LookPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium"))
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	ready, stopped := make(chan localstack.Info, 1), make(chan error, 1)
	go func() {
		stopped <- localstack.Run(ctx, localstack.Options{Dir: filepath.Join(l.dir, "local"), Ready: func(info localstack.Info) { ready <- info }})
	}()
	var stack localstack.Info
	select {
	case stack = <-ready:
	case err := <-stopped:
		return nil, cmp.Or(err, ctx.Err())
	}

	node := exec.CommandContext(ctx, "node", "bench/hint.mjs", fmt.Sprint(l.rounds*40))
	node.Env = append(os.Environ(), "BELFRY_URL="+stack.URL, "BELFRY_SECRET_KEY="+stack.SecretKey, "CHROMIUM="+chromium)
	node.Stderr = os.Stderr
	output, err := node.Output()
	stop()
	var seconds []float64
	if err := errors.Join(cmp.Or(err, json.Unmarshal(output, &seconds)), <-stopped); err != nil {
		return nil, err
	}
	slices.Sort(seconds)
	log.Printf("  %d events: median %.3f s, slowest %.3f s", len(seconds), median(seconds), slices.Max(seconds))
	return []figure{under("Event to hint in an open browser, 95th percentile, s", seconds[(len(seconds)*95+99)/100-1], 1)}, nil
}
