// Package tape makes recorded AWS calls again, with nothing but the SDK. That
// is the baseline of every benchmark that compares Belfry with its bare calls.
package tape

import (
	"cmp"
	"context"
	"encoding/gob"
	"fmt"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
)

// Tape holds calls in the order in which they ended.
type Tape []Call

// Call is one SDK call.
type Call struct {
	Input any
	// After is how many calls had ended when this one began.
	After int
	// Failed is mostly a condition that did not hold.
	Failed bool
}

// Twin is cfg in a second account of the emulator. Its tables have the same
// names, and stay equal to the first's as long as every tape is played on them.
func Twin(cfg aws.Config) aws.Config {
	const account = "222222222222"
	cfg.Credentials = credentials.NewStaticCredentialsProvider(account, account, "")
	return cfg
}

// Player plays tapes on the twin's tables.
type Player struct {
	cfg aws.Config
	db  *dynamodb.Client
}

// NewPlayer takes the configuration of the first account.
func NewPlayer(cfg aws.Config) *Player { return &Player{cfg, dynamodb.NewFromConfig(Twin(cfg))} }

// Play overlaps the calls that overlapped when they were recorded, and fails if
// one of them ends otherwise than it did then.
func (p *Player) Play(ctx context.Context, t Tape) error {
	// Each is done once its call and all before it have ended.
	ended := make([]sync.WaitGroup, len(t)+1)
	faults := make([]error, len(t))
	for i, call := range t {
		ended[i+1].Go(func() {
			ended[call.After].Wait()
			if err := p.send(ctx, call.Input); (err != nil) != call.Failed {
				faults[i] = fmt.Errorf("call %d of the tape, a %T, ended otherwise than before: %w", i, call.Input, err)
			}
			ended[i].Wait()
		})
	}
	ended[len(t)].Wait()
	return cmp.Or(faults...)
}

func (p *Player) send(ctx context.Context, input any) (err error) {
	switch in := input.(type) {
	case *dynamodb.GetItemInput:
		_, err = p.db.GetItem(ctx, in)
	case *dynamodb.BatchGetItemInput:
		_, err = p.db.BatchGetItem(ctx, in)
	case *dynamodb.QueryInput:
		_, err = p.db.Query(ctx, in)
	case *dynamodb.PutItemInput:
		_, err = p.db.PutItem(ctx, in)
	case *dynamodb.UpdateItemInput:
		_, err = p.db.UpdateItem(ctx, in)
	case *dynamodb.DeleteItemInput:
		_, err = p.db.DeleteItem(ctx, in)
	case *dynamodb.TransactWriteItemsInput:
		// The emulator's memory of request tokens may span accounts.
		again := *in
		again.ClientRequestToken = nil
		_, err = p.db.TransactWriteItems(ctx, &again)
	case *secretsmanager.GetSecretValueInput:
		_, err = secretsmanager.NewFromConfig(p.cfg).GetSecretValue(ctx, in)
	default:
		err = fmt.Errorf("a tape cannot hold %T", input)
	}
	return err
}

// Register lets gob carry a Tape to another process.
func Register() {
	for _, value := range []any{
		&dynamodb.GetItemInput{}, &dynamodb.BatchGetItemInput{}, &dynamodb.QueryInput{}, &dynamodb.PutItemInput{},
		&dynamodb.UpdateItemInput{}, &dynamodb.DeleteItemInput{}, &dynamodb.TransactWriteItemsInput{}, &secretsmanager.GetSecretValueInput{},
		&types.AttributeValueMemberS{}, &types.AttributeValueMemberN{}, &types.AttributeValueMemberB{}, &types.AttributeValueMemberBOOL{},
		&types.AttributeValueMemberNULL{}, &types.AttributeValueMemberL{}, &types.AttributeValueMemberM{},
	} {
		gob.Register(value)
	}
}
