package infra

import (
	"cmp"
	"net/mail"
	"strings"
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsses"
	"github.com/aws/jsii-runtime-go"
	"golang.org/x/net/idna"

	"github.com/belfry-notify/belfry/shared/schema"
)

const defaultLeaseSeconds = 120

// addNotices wires the function that delivers security notices.
func (d *deployment) addNotices() awslambda.Function {
	// By default SES silently drops all mail to anyone who once reported a
	// message as spam. This set overrides that.
	d.securityMail = awsses.NewConfigurationSet(d.scope, new("SecurityMail"), &awsses.ConfigurationSetProps{
		SuppressionReasons: awsses.SuppressionReasons_BOUNCES_ONLY,
	})

	lease := time.Duration(cmp.Or(d.props.NoticesLeaseSeconds, defaultLeaseSeconds)) * time.Second
	notices := d.newFunction("notices", lease, settings{"NOTICES_CONFIGURATION_SET": *d.securityMail.ConfigurationSetName()})
	everyMinute(notices)

	d.work.allow(notices, "PutItem", "UpdateItem")
	d.work.allowQuery(notices, schema.DueIndex().Name)
	d.directory.allow(notices, "GetItem")
	if d.props.AuditTable != "" {
		allow(notices, d.arn("dynamodb", "table", d.props.AuditTable), "dynamodb:GetItem")
	}

	if d.props.runner() == "" {
		awscdk.Annotations_Of(d.scope).AddWarningV2(new("belfry:noRunner"), new(
			"Security notices will stay owed: set Sender, NoticesContact, AppURL and ProductName, or set NoticesRunner to none."), nil)
	} else {
		d.allowSending(notices, d.securityMail)
	}
	return notices
}

// allowSending limits a function by its From address rather than by identity:
// the verified identity may be the address or any domain above it, and SES has
// been seen to check the recipient's identity too.
func (d *deployment) allowSending(function awslambda.Function, set awsses.ConfigurationSet) {
	if d.props.SMTPSecretARN != "" {
		allow(function, d.props.SMTPSecretARN, "secretsmanager:GetSecretValue")
		return
	}
	if d.props.Sender == "" {
		return
	}
	// SES authorises a SendEmail call with raw content as SendRawEmail.
	send := []string{"ses:SendEmail", "ses:SendRawEmail"}
	function.AddToRolePolicy(awsiam.NewPolicyStatement(&awsiam.PolicyStatementProps{
		Actions:    jsii.Strings(send...),
		Resources:  jsii.Strings(d.arn("ses", "identity", "*")),
		Conditions: &map[string]any{"StringEquals": map[string]any{"ses:FromAddress": fromAddress(d.props.Sender)}},
	}))
	allow(function, d.arn("ses", "configuration-set", *set.ConfigurationSetName()), send...)
}

// fromAddress is a sender as SES sees it: no name, and its domain in Punycode.
// Props.check has already refused one that does not parse.
func fromAddress(sender string) string {
	mailbox, _ := mail.ParseAddress(sender)
	local, domain, _ := strings.Cut(mailbox.Address, "@")
	domain, _ = idna.Lookup.ToASCII(domain)
	return local + "@" + domain
}

func (d *deployment) arn(service, kind, name string) string {
	return *d.stack().FormatArn(&awscdk.ArnComponents{Service: &service, Resource: &kind, ResourceName: &name})
}
