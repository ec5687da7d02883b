// S3 is the Lambda function that loads the rows of uploaded files into Kafka, exactly once.
package main

import (
	"github.com/sluice/sluice/adapters/function"
	s3trigger "github.com/sluice/sluice/adapters/trigger/s3"
	"github.com/sluice/sluice/core/transform/standard"
)

func main() { function.Start(standard.Catalog(), s3trigger.New) }
