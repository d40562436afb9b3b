// Command notices is the Lambda function that delivers security notices.
package main

import (
	"github.com/belfry-notify/belfry/shared/service"
	"github.com/belfry-notify/belfry/shared/service/sender"
)

func main() { service.Start(sender.Notices) }
