// Command belfry runs Belfry locally, and talks to a deployment as a producer.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	// Signals stay caught until the end, so a second Ctrl-C cannot cut short a
	// command that is saving its work.
	ctx, _ := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	os.Exit(report(newRootCommand().ExecuteContext(ctx), os.Stderr))
}

// exitError ends the program with a code other than 1. A nil err prints nothing.
type exitError struct {
	code int
	err  error
}

func (e exitError) Error() string {
	if e.err == nil {
		return fmt.Sprintf("exit code %d", e.code)
	}
	return e.err.Error()
}

func (e exitError) Unwrap() error { return e.err }

// report prints a command's error and returns the exit code.
func report(err error, stderr io.Writer) int {
	if err == nil {
		return 0
	}
	exit := exitError{code: 1, err: err}
	if chosen, ok := errors.AsType[exitError](err); ok {
		exit = chosen
	}
	if exit.err != nil {
		_, _ = fmt.Fprintln(stderr, "belfry:", err)
	}
	return exit.code
}
