// Command fanout is a team's own fanout function.
package main

import (
	"context"
	"os"
	"strings"

	"github.com/belfry-notify/belfry/shared/selector"
	"github.com/belfry-notify/belfry/shared/service"
)

type beta struct{ domain string }

func (b beta) Decide(_ context.Context, _ selector.Event, people []string) (map[string]selector.Verdict, error) {
	verdicts := map[string]selector.Verdict{}
	for _, id := range people {
		verdicts[id] = selector.Exclude
		if strings.HasSuffix(id, "@"+b.domain) {
			verdicts[id] = selector.Include
		}
	}
	return verdicts, nil
}

func main() {
	service.Start(service.FanoutWith(map[string]selector.Selector{"beta": beta{os.Getenv("BETA_DOMAIN")}}))
}
