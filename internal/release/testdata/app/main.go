// Command app is a team's own module: it captures an event, and adds Belfry to its stack.
package main

import (
	"fmt"
	"log"
	"runtime"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/jsii-runtime-go"

	"github.com/belfry-notify/belfry/infra"
	"github.com/belfry-notify/belfry/shared/capture"
)

func main() {
	defer jsii.Close()
	item, err := capture.Intake{Table: "intake"}.Event(capture.Event{Kind: "comment", SourceID: "1", To: capture.Audience{Recipients: []string{"ada"}}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("captured into", *item.Put.TableName)

	app := awscdk.NewApp(&awscdk.AppProps{Outdir: new("cdk.out")})
	stack := awscdk.NewStack(app, new("Shop"), nil)
	belfry, err := infra.New(stack, "Belfry", infra.Props{Architecture: runtime.GOARCH})
	if err != nil {
		log.Fatal(err)
	}
	belfry.GrantCapture(awsiam.NewRole(stack, new("Checkout"), &awsiam.RoleProps{AssumedBy: awsiam.NewServicePrincipal(new("lambda.amazonaws.com"), nil)}))
	app.Synth(nil)
}
