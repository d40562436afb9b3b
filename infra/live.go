package infra

import (
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2/awsapigatewayv2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsapigatewayv2integrations"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambdaeventsources"
)

// addLive wires the function that admits sockets and sends them hints, and
// returns the address that browsers connect to.
func (d *deployment) addLive() (url string) {
	gateway := awsapigatewayv2.NewWebSocketApi(d.scope, new("SocketApi"), &awsapigatewayv2.WebSocketApiProps{
		ApiName: new(*d.stack().StackName() + "-live"),
	})
	stage := awsapigatewayv2.NewWebSocketStage(gateway, new("Stage"), &awsapigatewayv2.WebSocketStageProps{
		WebSocketApi: gateway, StageName: new("live"), AutoDeploy: new(true), Throttle: d.throttle(),
	})

	live := d.newFunction("live", gatewayTimeout, settings{"LIVE_ENDPOINT": *stage.CallbackUrl()})
	d.directory.allow(live, "Query", "PutItem", "DeleteItem", "BatchWriteItem")
	allow(live, d.arn("execute-api", *gateway.ApiId(), "live/POST/@connections/*"), "execute-api:ManageConnections")

	gateway.AddRoute(new("$connect"), &awsapigatewayv2.WebSocketRouteOptions{
		Integration: awsapigatewayv2integrations.NewWebSocketLambdaIntegration(new("Live"), live, nil),
	})
	// Browsers also poll, so a late hint is worth nothing and is dropped.
	live.AddEventSource(awslambdaeventsources.NewDynamoEventSource(d.inbox.ITable, &awslambdaeventsources.DynamoEventSourceProps{
		StartingPosition: awslambda.StartingPosition_LATEST,
		RetryAttempts:    new(1.0),
		MaxRecordAge:     duration(time.Minute),
		// A row that is deleted has expired already, or its reader is erased.
		Filters: only("INSERT", "MODIFY"),
	}))
	d.failures.takeBatchesOf(live)
	return *stage.Url()
}
