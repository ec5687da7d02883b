// Package standard gathers every transform and predicate that comes with sluice.
package standard

import (
	"slices"

	"github.com/sluice/sluice/core/transform"
	"github.com/sluice/sluice/core/transform/apache"
	"github.com/sluice/sluice/core/transform/confluent"
	"github.com/sluice/sluice/core/transform/debezium"
	"github.com/sluice/sluice/core/transform/extra"
	"github.com/sluice/sluice/core/transform/ip2location"
)

// Catalog returns the built-in classes, followed by any of your own.
func Catalog(own ...transform.Definition) transform.Catalog {
	return slices.Concat(
		apache.Catalog(),
		debezium.Catalog(),
		confluent.Catalog(),
		extra.Catalog(),
		ip2location.Catalog(),
		own,
	)
}
