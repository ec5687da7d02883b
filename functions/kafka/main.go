// Kafka is the Lambda function for MSK and self-managed Kafka triggers.
package main

import (
	"github.com/sluice/sluice/adapters/function"
	kafkatrigger "github.com/sluice/sluice/adapters/trigger/kafka"
	"github.com/sluice/sluice/core/transform/standard"
)

func main() { function.Start(standard.Catalog(), kafkatrigger.New) }
