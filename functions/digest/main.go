// Command digest is the scheduled Lambda function that prepares daily digests.
package main

import "github.com/belfry-notify/belfry/shared/service"

func main() { service.Start(service.Digest) }
