package testenv

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Apache is a cluster of real Kafka nodes on loopback. It is slow to start, so start one
// in a parent test, and give each subtest names of its own. It creates no topic unless it is asked to.
type Apache struct {
	Nodes []*Node
	Admin *kadm.Client
}

// Node is one broker, which is also a controller.
type Node struct {
	// Address is its plaintext listener, where anyone may do anything.
	Address string

	t      testing.TB
	config string
	log    *Log
	cmd    *exec.Cmd
}

// ApacheOptions are optional.
type ApacheOptions struct {
	// Nodes is 1 unless it is set.
	Nodes int
	// Settings returns a node's broker settings, which override the defaults.
	// Those have the listeners PLAINTEXT and CONTROLLER, which listeners names.
	Settings func(node *Node, listeners string) string
}

// StartApache starts a cluster for the length of the test.
func StartApache(t testing.TB, options ApacheOptions) *Apache {
	t.Helper()
	Tool(t, "kafka-jars")
	a, count := new(Apache), max(options.Nodes, 1)
	var controllers, voters []string
	for id := range count {
		controllers = append(controllers, FreeAddress(t))
		voters = append(voters, fmt.Sprintf("%d@%s", id, controllers[id]))
	}
	for id := range count {
		dir := t.TempDir()
		n := &Node{Address: FreeAddress(t), t: t, config: filepath.Join(dir, "server.properties"), log: new(Log)}
		listeners := "PLAINTEXT://" + n.Address + ",CONTROLLER://" + controllers[id]
		settings := fmt.Sprintf(nodeSettings, id, strings.Join(voters, ","), listeners, dir, count, min(count, 2))
		if options.Settings != nil {
			settings += options.Settings(n, listeners)
		}
		check(t, os.WriteFile(n.config, []byte(settings), 0o600))
		format := []string{"kafka.tools.StorageTool", "format", "-t", "c2x1aWNlLXRlc3RzLTAwMA", "-c", n.config}
		if result := Run(t, Java(t.Context(), t, "kafka-jars", format...)); result.Status != 0 {
			t.Fatalf("%+v", result)
		}
		n.Start()
		t.Cleanup(n.Kill)
		a.Nodes = append(a.Nodes, n)
	}
	client := a.Client(t)
	a.Admin = kadm.NewClient(client)
	a.Await(t, "the brokers to start", func(ctx context.Context) bool {
		cluster, err := kmsg.NewPtrMetadataRequest().RequestWith(ctx, client) // kadm would answer from its cache
		return err == nil && len(cluster.Brokers) == count
	})
	return a
}

const nodeSettings = `process.roles=broker,controller
node.id=%d
controller.quorum.voters=%s
controller.listener.names=CONTROLLER
listeners=%s
log.dirs=%s/data
auto.create.topics.enable=false
default.replication.factor=%[5]d
offsets.topic.replication.factor=%[5]d
transaction.state.log.replication.factor=%[5]d
min.insync.replicas=%[6]d
transaction.state.log.min.isr=%[6]d
offsets.topic.num.partitions=3
transaction.state.log.num.partitions=3
group.initial.rebalance.delay.ms=0
log.cleaner.dedupe.buffer.size=2097152
log.index.size.max.bytes=65536
`

// Start starts a node that is not running, and does not wait for it.
func (n *Node) Start() {
	n.cmd = Java(context.Background(), n.t, "kafka-jars", "kafka.Kafka", n.config)
	n.cmd.Stdout, n.cmd.Stderr = n.log, n.log
	check(n.t, n.cmd.Start())
}

// Kill ends the node as kill -9 does.
func (n *Node) Kill() {
	_ = n.cmd.Process.Kill() // it may be dead already
	_ = n.cmd.Wait()
}

// Process returns the node's process, for signals.
func (n *Node) Process() *os.Process { return n.cmd.Process }

// Address returns the first node's HOST:PORT.
func (a *Apache) Address() string { return a.Nodes[0].Address }

// Connection returns the text of a connection to the cluster.
func (a *Apache) Connection() string {
	return "bootstrap.servers=" + strings.Join(a.addresses(), ",") + "\n"
}

func (a *Apache) addresses() (all []string) {
	for _, n := range a.Nodes {
		all = append(all, n.Address)
	}
	return all
}

// Client returns a plain client for the length of the test.
func (a *Apache) Client(t testing.TB, options ...kgo.Opt) *kgo.Client {
	t.Helper()
	own := []kgo.Opt{kgo.SeedBrokers(a.addresses()...), kgo.MetadataMinAge(100 * time.Millisecond)}
	client, err := kgo.NewClient(append(own, options...)...)
	check(t, err)
	t.Cleanup(client.Close)
	return client
}

// CreateTopic creates a topic with settings such as "cleanup.policy=compact", and waits for its leaders.
func (a *Apache) CreateTopic(t testing.TB, name string, partitions int32, settings ...string) {
	t.Helper()
	configs := map[string]*string{}
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		configs[key] = &value
	}
	_, err := a.Admin.CreateTopic(t.Context(), partitions, -1, configs, name)
	check(t, err)
	a.Await(t, "the leaders of "+name, func(ctx context.Context) bool {
		ends, err := a.Admin.ListEndOffsets(ctx, name)
		return err == nil && ends.Error() == nil && len(ends[name]) == int(partitions)
	})
}

// Records is [Records], once no transaction is open. Kafka answers a commit before it shows.
func (a *Apache) Records(t testing.TB, topic string) []*kgo.Record {
	t.Helper()
	a.Await(t, "the transactions in "+topic+" to end", func(ctx context.Context) bool {
		stable, err := a.Admin.ListCommittedOffsets(ctx, topic)
		ends, _ := a.Admin.ListEndOffsets(ctx, topic)
		return err == nil && stable.Error() == nil && maps.Equal(stable.KOffsets()[topic], ends.KOffsets()[topic])
	})
	return Records(t, a, topic)
}

// Await waits until ready says so. If it never does, the test fails with the ends of the nodes' logs.
func (a *Apache) Await(t testing.TB, what string, ready func(context.Context) bool) {
	t.Helper()
	for start := time.Now(); time.Since(start) < 4*time.Minute; time.Sleep(50 * time.Millisecond) {
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		done := ready(ctx)
		if cancel(); done {
			return
		}
	}
	for id, n := range a.Nodes {
		log := n.log.String()
		t.Logf("node %d:\n%s", id, log[max(len(log)-3000, 0):])
	}
	t.Fatal("gave up waiting for " + what)
}

// Run runs one of Kafka's own tools, such as "consumer.ConsoleConsumer", on the cluster, and returns its output.
func (a *Apache) Run(t testing.TB, tool string, args ...string) string {
	t.Helper()
	args = append([]string{"org.apache.kafka.tools." + tool, "--bootstrap-server", a.Address()}, args...)
	result := Run(t, Java(t.Context(), t, "kafka-jars", args...))
	if result.Status != 0 {
		t.Fatalf("%s: %+v", args, result)
	}
	return result.Stdout
}
