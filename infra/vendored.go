//go:build vendored

package infra

// No build includes this file. Its imports make go mod vendor copy the
// functions, which synthesis compiles.
import (
	_ "github.com/belfry-notify/belfry/functions/api"
	_ "github.com/belfry-notify/belfry/functions/capture"
	_ "github.com/belfry-notify/belfry/functions/digest"
	_ "github.com/belfry-notify/belfry/functions/fanout"
	_ "github.com/belfry-notify/belfry/functions/feedback"
	_ "github.com/belfry-notify/belfry/functions/live"
	_ "github.com/belfry-notify/belfry/functions/mailer"
	_ "github.com/belfry-notify/belfry/functions/notices"
	_ "github.com/belfry-notify/belfry/functions/sweep"
)
