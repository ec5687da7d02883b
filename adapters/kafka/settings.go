package kafka

import (
	"errors"
	"math"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/core/config"
)

// Settings are a connection's settings, besides those of security.
type Settings struct {
	Brokers            []string      `config:"bootstrap.servers" alias:"metadata.broker.list" doc:"The brokers to ask first, as HOST:PORT."`
	ClientID           string        `config:"client.id" default:"sluice" doc:"The name that the brokers' logs and quotas know the client by."`
	Acks               string        `config:"acks" alias:"request.required.acks" default:"all" enum:"all,-1,1,0" doc:"Which replicas must have a record before it counts as written. 0 is taken as 1: sluice always waits for an acknowledgement."`
	Idempotent         *bool         `config:"enable.idempotence" doc:"Whether a retried request is stored only once. It is on if acks is all."`
	Compression        string        `config:"compression.type" alias:"compression.codec" default:"none" enum:"none,gzip,snappy,lz4,zstd" doc:"How batches are compressed."`
	MaxRequestBytes    int           `config:"max.request.size" alias:"message.max.bytes" default:"1048576" min:"1000" doc:"The most bytes in one batch, and so in one record."`
	DeliveryTimeout    time.Duration `config:"delivery.timeout.ms" alias:"message.timeout.ms" default:"120000" min:"0" doc:"How long Kafka has to acknowledge a record. 0 is for ever."`
	RequestTimeout     time.Duration `config:"request.timeout.ms" default:"10000" min:"1" doc:"How long a broker may wait for its replicas before it answers."`
	TransactionTimeout time.Duration `config:"transaction.timeout.ms" default:"30000" min:"1000" doc:"How long a transaction may last, and so how long that of a process that died can hold consumers up."`
	ConnectTimeout     time.Duration `config:"socket.connection.setup.timeout.ms" default:"4000" min:"1" doc:"How long one broker has to accept a connection. Reaching the cluster may take twice that."`
}

func (s *Settings) bind(section config.Section) {
	config.Bind(section, s)
	for i, broker := range s.Brokers {
		var ok bool
		if s.Brokers[i], ok = BrokerAddress(broker); !ok {
			section.Fail("bootstrap.servers", errors.New("must be HOST:PORT, or several with commas between them"))
		}
	}
	if !s.waitsForAll() && s.Idempotent != nil && *s.Idempotent {
		section.Fail("enable.idempotence", errors.New("needs acks=all"))
	}
	const largestBatch = 1 << 30 // franz-go's limit
	s.MaxRequestBytes = min(s.MaxRequestBytes, largestBatch)
}

// BrokerAddress drops a listener's name, as in SASL_SSL://host:9093, and supplies Kafka's usual port.
func BrokerAddress(text string) (address string, ok bool) {
	if _, rest, named := strings.Cut(text, "://"); named {
		text = rest
	}
	if !strings.Contains(text, ":") {
		text += ":9092"
	}
	host, port, err := net.SplitHostPort(text)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	return text, err == nil && host != "" && !strings.ContainsAny(host, " \t\"'@/;")
}

func (s *Settings) waitsForAll() bool { return s.Acks != "0" && s.Acks != "1" }

func (s *Settings) codec() kgo.CompressionCodec {
	return map[string]kgo.CompressionCodec{
		"none": kgo.NoCompression(), "gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(),
		"lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
	}[s.Compression]
}

func (s *Settings) producerOptions() []kgo.Opt {
	return []kgo.Opt{
		kgo.AllowAutoTopicCreation(),
		kgo.UnknownTopicRetries(8), // about two seconds, for the broker to create it
		kgo.ProducerBatchCompression(s.codec()),
		kgo.ProduceRequestTimeout(min(max(s.RequestTimeout, 100*time.Millisecond), 15*time.Minute)),
		kgo.MaxBufferedRecords(math.MaxInt32), // callers bound their batches
	}
}

// guarantees returns the options that ask for less than acks=all and idempotence.
func (s *Settings) guarantees() []kgo.Opt {
	switch {
	case !s.waitsForAll():
		return []kgo.Opt{kgo.DisableIdempotentWrite(), kgo.RequiredAcks(kgo.LeaderAck())}
	case s.Idempotent != nil && !*s.Idempotent:
		return []kgo.Opt{kgo.DisableIdempotentWrite()}
	default:
		return nil
	}
}
