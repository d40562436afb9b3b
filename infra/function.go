package infra

import (
	"cmp"
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslogs"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsscheduler"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsschedulertargets"
	"github.com/aws/constructs-go/constructs/v10"
)

// Chosen for the share of a CPU that comes with it.
const memoryMB = 512

// The retention periods that CloudWatch Logs accepts, in days.
var logPeriods = []int{1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653}

var architectures = map[string]func() awslambda.Architecture{
	"arm64": awslambda.Architecture_ARM_64,
	"amd64": awslambda.Architecture_X86_64,
}

type function struct {
	awslambda.Function
	name string
}

// newFunction deploys functions/<name> with the common settings and its own,
// and a role that so far can only write its log. It reserves no concurrency,
// which a new account would refuse.
func (d *deployment) newFunction(name string, timeout time.Duration, own settings) awslambda.Function {
	scope := constructs.NewConstruct(d.scope, &name)
	log := awslogs.NewLogGroup(scope, new("Log"), &awslogs.LogGroupProps{RemovalPolicy: kept})
	// LogGroupProps would take only the periods' names.
	log.Node().DefaultChild().(awslogs.CfnLogGroup).SetRetentionInDays(new(float64(cmp.Or(d.props.LogRetentionDays, 30))))
	role := awsiam.NewRole(scope, new("Role"), &awsiam.RoleProps{
		AssumedBy: awsiam.NewServicePrincipal(new("lambda.amazonaws.com"), nil),
	})
	log.GrantWrite(role)

	env := map[string]*string{}
	for key, value := range environment(d.props.settings(), tableSettings(d.Tables), own) {
		env[key] = &value
	}
	added := awslambda.NewFunction(scope, new("Function"), &awslambda.FunctionProps{
		Description:  new("Belfry " + name),
		Runtime:      awslambda.Runtime_PROVIDED_AL2023(),
		Architecture: architectures[d.props.goarch()](),
		Handler:      new("bootstrap"),
		Code:         awslambda.Code_FromAsset(new(d.codeDir(name)), nil),
		MemorySize:   new(float64(memoryMB)),
		Timeout:      duration(timeout),
		Environment:  &env,
		Role:         role,
		LogGroup:     log,
	})
	d.functions = append(d.functions, function{added, name})
	return added
}

// everyMinute schedules a function. No tick or wake-up is retried or kept past
// the next tick, which finds the same rows: after an outage, hours of queued
// invocations would only crowd out the API.
func everyMinute(function awslambda.Function) {
	function.ConfigureAsyncInvoke(&awslambda.EventInvokeConfigOptions{
		MaxEventAge: duration(time.Minute), RetryAttempts: new(0.0),
	})
	awsscheduler.NewSchedule(function, new("Schedule"), &awsscheduler.ScheduleProps{
		Schedule: awsscheduler.ScheduleExpression_Rate(awscdk.Duration_Minutes(new(1.0))),
		Target: awsschedulertargets.NewLambdaInvoke(function, &awsschedulertargets.ScheduleTargetBaseProps{
			Input:       awsscheduler.ScheduleTargetInput_FromObject(map[string]any{}),
			MaxEventAge: duration(time.Minute), RetryAttempts: new(0.0),
		}),
	})
}

func duration(d time.Duration) awscdk.Duration { return awscdk.Duration_Seconds(new(d.Seconds())) }
