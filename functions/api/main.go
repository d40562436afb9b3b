// Command api is the Lambda function behind the HTTP API.
package main

import "github.com/belfry-notify/belfry/shared/service"

func main() { service.Start(service.API) }
