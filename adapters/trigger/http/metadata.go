package httptrigger

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

type (
	topicView struct {
		Name string `json:"name"`
		// Configs stays empty: a producer has no need to see them.
		Configs    struct{}        `json:"configs"`
		Partitions []partitionView `json:"partitions"`
	}
	partitionView struct {
		Partition int32         `json:"partition"`
		Leader    int32         `json:"leader"`
		Replicas  []replicaView `json:"replicas"`
	}
	replicaView struct {
		Broker int32 `json:"broker"`
		Leader bool  `json:"leader"`
		InSync bool  `json:"in_sync"`
	}
	clusterView struct {
		Kind string `json:"kind"`
		ID   string `json:"cluster_id"`
	}
	clusterList struct {
		Kind string        `json:"kind"`
		Data []clusterView `json:"data"`
	}
)

func respondWith[T []string | topicView | []partitionView | clusterList](x *exchange, view T) error {
	text, err := json.Marshal(view)
	if err == nil {
		x.reply.Raw(text)
		x.respond(http.StatusOK)
	}
	return err
}

// listTopics lists the topics that the config names, which may be made on first
// use, and those of the cluster that match a pattern.
func (x *exchange) listTopics() error {
	names := slices.DeleteFunc(slices.Clone(x.topics.patterns), func(name string) bool { return strings.Contains(name, "*") })
	if len(names) < len(x.topics.patterns) {
		ctx, cancel := x.startClock()
		defer cancel()
		cluster, err := x.cluster.Metadata(ctx, nil)
		if err != nil {
			return err
		}
		for _, t := range cluster.Topics {
			if t.Topic != nil && x.topics.has(*t.Topic) {
				names = append(names, *t.Topic)
			}
		}
	}
	slices.Sort(names)
	return respondWith(x, slices.Compact(names))
}

func (x *exchange) getTopic() error {
	partitions, err := x.viewPartitions()
	if err != nil {
		return err
	}
	return respondWith(x, topicView{Name: x.topic, Partitions: partitions})
}

func (x *exchange) listPartitions() error {
	partitions, err := x.viewPartitions()
	if err != nil {
		return err
	}
	return respondWith(x, partitions)
}

func (x *exchange) viewPartitions() ([]partitionView, error) {
	ctx, cancel := x.startClock()
	defer cancel()
	partitions, err := x.partitionsOf(ctx, x.topic)
	if err != nil {
		return nil, kafkaFailure(err)
	}
	views := make([]partitionView, len(partitions))
	for i, p := range partitions {
		views[i] = partitionView{Partition: p.Partition, Leader: p.Leader, Replicas: []replicaView{}}
		for _, broker := range p.Replicas {
			views[i].Replicas = append(views[i].Replicas, replicaView{broker, broker == p.Leader, slices.Contains(p.ISR, broker)})
		}
	}
	slices.SortFunc(views, func(a, b partitionView) int { return int(a.Partition - b.Partition) })
	return views, nil
}

func (h *Handler) partitionsOf(ctx context.Context, topic string) ([]kmsg.MetadataResponseTopicPartition, error) {
	cluster, err := h.cluster.Metadata(ctx, []string{topic})
	if err != nil {
		return nil, err
	}
	if len(cluster.Topics) == 0 {
		return nil, h.cluster.Diagnose(kerr.UnknownTopicOrPartition)
	}
	return cluster.Topics[0].Partitions, h.cluster.Diagnose(kerr.ErrorForCode(cluster.Topics[0].ErrorCode))
}

// listClusters serves the v3 clients that start by asking for the cluster's id.
func (x *exchange) listClusters() error {
	ctx, cancel := x.startClock()
	defer cancel()
	cluster, err := x.cluster.Metadata(ctx, []string{})
	if err != nil {
		return err
	}
	view := clusterView{Kind: "KafkaCluster"}
	if cluster.ClusterID != nil {
		view.ID = *cluster.ClusterID
	}
	return respondWith(x, clusterList{"KafkaClusterList", []clusterView{view}})
}
