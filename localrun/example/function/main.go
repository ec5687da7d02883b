// Function is the Kafka function with one more transform.
package main

import (
	"github.com/sluice/sluice/adapters/function"
	kafkatrigger "github.com/sluice/sluice/adapters/trigger/kafka"
	"github.com/sluice/sluice/core/transform/standard"
	"github.com/sluice/sluice/localrun/example/redact"
)

func main() { function.Start(standard.Catalog(redact.Email), kafkatrigger.New) }
