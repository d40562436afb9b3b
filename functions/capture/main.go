// Command capture is the Lambda function on the intake table's stream.
package main

import "github.com/belfry-notify/belfry/shared/service"

func main() { service.Start(service.Capture) }
