// Command api is the Lambda function behind the HTTP API.
package main

import (
	"github.com/belfry-notify/belfry/shared/service"
	"github.com/belfry-notify/belfry/shared/service/gateway"
)

func main() { service.Start(gateway.API) }
