// Command notices is the Lambda function that delivers security notices.
package main

import "github.com/belfry-notify/belfry/shared/service"

func main() { service.Start(service.Notices) }
