// Command feedback is the Lambda function that acts on bounces, complaints and deliveries.
package main

import "github.com/belfry-notify/belfry/shared/service"

func main() { service.Start(service.Feedback) }
