package loader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/sluice/sluice/adapters/kafka"
	"github.com/sluice/sluice/core/await"
	"github.com/sluice/sluice/core/record"
)

// errFenced is the cause when another loader has taken an object over.
var errFenced = errors.New("fenced: another copy is loading this object, or the transaction outlasted transaction.timeout.ms")

// ledger sends one object's rows, and keeps its checkpoint: as the metadata of
// the one offset of a consumer group that has no members.
type ledger struct {
	cluster *kafka.Cluster
	client  *kgo.Client
	name    string
	// anchor is the topic whose partition 0 has the offset, or "" until there is one.
	anchor string

	transactional bool
	// producer is fixed by claim. If franz-go should ever start afresh, which
	// drops the open transaction, committing with it fails.
	producer int64
	epoch    int16
	open     bool // whether the transaction has rows
}

func (l *Loader) openLedger(ctx context.Context, name string) (*ledger, error) {
	g := &ledger{cluster: l.cluster, name: name, transactional: l.settings.ExactlyOnce != "disabled"}
	options := []kgo.Opt{kgo.ManualFlushing()}
	if g.transactional {
		// franz-go commits offsets only for a group that it has joined, so the ledger sends those
		// requests itself. Both keep to the protocol before KIP-890, which every broker speaks.
		versions := kversion.Stable()
		versions.SetMaxKeyVersion(kmsg.Produce.Int16(), 11)
		versions.SetMaxKeyVersion(kmsg.TxnOffsetCommit.Int16(), 4)
		versions.SetMaxKeyVersion(kmsg.EndTxn.Int16(), 4)
		options = append(options, kgo.MaxVersions(versions), kgo.TransactionalID(name), kgo.TransactionTimeout(l.settings.TransactionTimeout))
	}
	var err error
	g.client, err = l.cluster.Client(ctx, options...)
	return g, err
}

// read returns the stored checkpoint. It disturbs nobody who is loading the object.
func (g *ledger) read(ctx context.Context) (checkpoint, error) {
	var offsets kadm.OffsetResponses
	err := retry(ctx, func() (err error) {
		if offsets, err = kadm.NewClient(g.client).FetchOffsets(ctx, g.name); errors.Is(err, kerr.GroupIDNotFound) {
			return nil
		}
		return cmp.Or(err, offsets.Error())
	})
	if err != nil {
		return checkpoint{}, g.explain(err)
	}
	for _, stored := range offsets.Sorted() {
		if stored.At >= 0 {
			g.anchor = stored.Topic
			return parseCheckpoint(stored.Metadata)
		}
	}
	return checkpoint{}, nil
}

// claim fences any other loader, living or dead, which aborts the transaction
// that it has open. It returns the checkpoint, which nobody else can now move.
func (g *ledger) claim(ctx context.Context) (checkpoint, error) {
	if g.transactional {
		err := retry(ctx, func() (err error) {
			g.producer, g.epoch, err = g.client.ProducerID(ctx)
			return err
		})
		if err == nil && g.producer < 0 {
			err = kerr.UnsupportedVersion
		}
		if err != nil {
			return checkpoint{}, g.explain(err)
		}
	}
	return g.read(kadm.RequireStable(ctx))
}

func (g *ledger) send(ctx context.Context, messages []record.Message) error {
	if g.transactional && !g.open && len(messages) > 0 {
		if err := g.client.BeginTransaction(); err != nil {
			return g.explain(err)
		}
		g.open = true
	}
	return g.explain(g.cluster.SendOn(ctx, g.client, messages))
}

// commit stores c, together with the rows sent since the last commit.
func (g *ledger) commit(ctx context.Context, c checkpoint) error {
	if !g.transactional {
		var offsets kadm.Offsets
		offsets.Add(kadm.Offset{Topic: g.anchor, LeaderEpoch: -1, Metadata: c.String()})
		return g.explain(retry(ctx, func() error { return kadm.NewClient(g.client).CommitAllOffsets(ctx, g.name, offsets) }))
	}
	err := retry(ctx, func() error { return g.addGroup(ctx) })
	if err == nil {
		err = retry(ctx, func() error { return g.addCheckpoint(ctx, c) })
	}
	switch {
	case err != nil:
	case g.open:
		err = g.client.EndTransaction(ctx, kgo.TryCommit)
	default: // franz-go does not end a transaction that it knows nothing of
		err = retry(ctx, func() error { return g.end(ctx, kgo.TryCommit) })
	}
	g.open = g.open && err != nil
	return g.explain(err)
}

func (g *ledger) addGroup(ctx context.Context) error {
	request := kmsg.AddOffsetsToTxnRequest{TransactionalID: g.name, ProducerID: g.producer, ProducerEpoch: g.epoch, Group: g.name}
	response, err := request.RequestWith(ctx, g.client)
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(response.ErrorCode)
}

func (g *ledger) addCheckpoint(ctx context.Context, c checkpoint) error {
	request := kmsg.TxnOffsetCommitRequest{
		TransactionalID: g.name, ProducerID: g.producer, ProducerEpoch: g.epoch, Group: g.name, Generation: -1,
		Topics: []kmsg.TxnOffsetCommitRequestTopic{{
			Topic:      g.anchor,
			Partitions: []kmsg.TxnOffsetCommitRequestTopicPartition{{LeaderEpoch: -1, Metadata: new(c.String())}},
		}},
	}
	response, err := request.RequestWith(ctx, g.client)
	if err != nil {
		return err
	}
	if len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
		return errors.New("the broker did not acknowledge the checkpoint")
	}
	return kerr.ErrorForCode(response.Topics[0].Partitions[0].ErrorCode)
}

func (g *ledger) end(ctx context.Context, how kgo.TransactionEndTry) error {
	request := kmsg.EndTxnRequest{TransactionalID: g.name, ProducerID: g.producer, ProducerEpoch: g.epoch, Commit: bool(how)}
	response, err := request.RequestWith(ctx, g.client)
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(response.ErrorCode)
}

// close aborts what is not committed, so that consumers need not wait for it to time out.
func (g *ledger) close(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 200*time.Millisecond)
	defer cancel()
	// A record that arrived after the abort could leave the transaction hanging.
	if g.open && g.client.AbortBufferedRecords(ctx) == nil {
		_ = g.end(ctx, kgo.TryAbort) // the next claim, or the broker, will do it otherwise
	}
	go g.client.Close() // it can wait long for a broker that is down
}

// retry repeats a request for as long as a coordinator says that it is not ready.
func retry(ctx context.Context, request func() error) error {
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		err := request()
		code, ok := errors.AsType[*kerr.Error](err)
		if !ok || !code.Retriable && code != kerr.ConcurrentTransactions || code == kerr.UnknownTopicOrPartition {
			return err
		}
		if !await.Time(ctx, pause) {
			return fmt.Errorf("%w (%w)", err, ctx.Err())
		}
	}
}

func (g *ledger) explain(err error) error {
	const atLeastOnce = "; or set exactly.once.source.support=disabled, and rows arrive at least once"
	if err == context.DeadlineExceeded { //nolint:errorlint // a wrapped one says what it was waiting for
		return fmt.Errorf("gave up waiting for Kafka's coordinator: %w", err)
	}
	code, _ := errors.AsType[*kerr.Error](err)
	switch code {
	case kerr.ProducerFenced, kerr.InvalidProducerEpoch, kerr.InvalidTxnState, kerr.InvalidProducerIDMapping:
		err = fmt.Errorf("%w (%s)", errFenced, code.Message)
	case kerr.TransactionalIDAuthorizationFailed, kerr.ClusterAuthorizationFailed:
		err = fmt.Errorf("the cluster does not allow transactions (%s): grant Write and Describe on the transactional ids sluice-s3-*, "+
			"which on MSK with IAM is kafka-cluster:AlterTransactionalId, DescribeTransactionalId and WriteDataIdempotently"+atLeastOnce, code.Message)
	case kerr.UnsupportedVersion, kerr.UnsupportedForMessageFormat, kerr.TransactionalIDNotFound:
		err = fmt.Errorf("the cluster does not support transactions (%s): use one that does, with Write on the transactional ids sluice-s3-*"+atLeastOnce, code.Message)
	case kerr.CoordinatorNotAvailable:
		err = fmt.Errorf("the cluster has no coordinator (%w): a small one needs a lower transaction.state.log.replication.factor"+atLeastOnce, err)
	case kerr.GroupAuthorizationFailed:
		err = fmt.Errorf("checkpoints are kept in consumer groups (%s): grant Read and Describe on the groups sluice-s3-*, "+
			"which on MSK with IAM is kafka-cluster:AlterGroup and DescribeGroup", code.Message)
	case kerr.TopicAuthorizationFailed:
		err = fmt.Errorf("%w; loading takes Write on its topics, and Read for the checkpoint", g.cluster.Diagnose(err))
	default:
		return g.cluster.Diagnose(err)
	}
	return record.Outage(err)
}
