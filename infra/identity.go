package infra

import (
	"fmt"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2/awsses"
)

// addIdentity asks SES to verify the sender. It is not the default, because a
// stack cannot create an identity that the account already has.
func (d *deployment) addIdentity() {
	from := fromAddress(d.props.Sender)
	if d.props.VerifySender == "address" {
		awsses.NewEmailIdentity(d.scope, new("Sender"), &awsses.EmailIdentityProps{Identity: awsses.Identity_Email(&from)})
		return
	}
	_, domain, _ := strings.Cut(from, "@")
	identity := awsses.NewEmailIdentity(d.scope, new("Sender"), &awsses.EmailIdentityProps{Identity: awsses.Identity_Domain(&domain)})
	for i, record := range *identity.DkimRecords() {
		d.output(fmt.Sprint("DkimRecord", i+1), new(*record.Name+" CNAME "+*record.Value), "A DNS record that verifies the sender's domain")
	}
}
