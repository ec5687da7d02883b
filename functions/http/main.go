// Http is the Lambda function that produces HTTP requests to Kafka.
package main

import (
	"github.com/sluice/sluice/adapters/function"
	httptrigger "github.com/sluice/sluice/adapters/trigger/http"
	"github.com/sluice/sluice/core/transform/standard"
)

func main() {
	function.StartWithStandIn(standard.Catalog(), httptrigger.New, httptrigger.Unavailable{})
}
