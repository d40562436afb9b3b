// Command live is the Lambda function that admits WebSockets and sends them hints.
package main

import "github.com/belfry-notify/belfry/shared/service"

func main() { service.Start(service.Live) }
