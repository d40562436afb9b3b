// Command mailer is the Lambda function that sends opt-in mail and digests.
package main

import (
	"github.com/belfry-notify/belfry/shared/service"
	"github.com/belfry-notify/belfry/shared/service/sender"
)

func main() { service.Start(sender.Mailer) }
