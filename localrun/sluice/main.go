// Sluice runs Kafka Connect configs on a laptop. See sluice --help.
package main

import (
	"github.com/sluice/sluice/core/transform/standard"
	"github.com/sluice/sluice/localrun/cli"
)

func main() { cli.Main(standard.Catalog()) }
