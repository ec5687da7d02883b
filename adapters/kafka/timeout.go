package kafka

import "time"

// TransactionTimeout returns the producer's transaction.timeout.ms.
func (c *Cluster) TransactionTimeout() time.Duration { return c.producing.last().TransactionTimeout }
