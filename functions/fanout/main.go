// Command fanout is the Lambda function that expands large audiences.
package main

import "github.com/belfry-notify/belfry/shared/service"

func main() { service.Start(service.Fanout) }
