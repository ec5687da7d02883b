package kafka

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Metadata describes the topics, or all of them if topics is nil, as they were at
// most maxAge ago. It asks on the producers' connection, and creates no topic.
func (c *Cluster) Metadata(ctx context.Context, maxAge time.Duration, topics []string) (*kmsg.MetadataResponse, error) {
	l, _, err := c.shared.acquire(ctx)
	if err != nil {
		return nil, c.Diagnose(err)
	}
	defer c.shared.release(l)
	request := kmsg.NewPtrMetadataRequest()
	if topics != nil {
		request.Topics = make([]kmsg.MetadataRequestTopic, len(topics))
	}
	for i, topic := range topics {
		request.Topics[i].Topic = &topic
	}
	response, err := within(ctx, func() (*kmsg.MetadataResponse, error) {
		return l.client.RequestCachedMetadata(ctx, request, maxAge)
	})
	return response, c.Diagnose(err)
}
