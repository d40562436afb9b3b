package service

import "context"

// Fanout builds the handler that expands large audiences.
func Fanout(context.Context, Options) (Handler[Tick, Summary], error) {
	return func(context.Context, Tick) (Summary, error) { return Summary{}, nil }, nil
}
