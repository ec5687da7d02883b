// Package extra holds sluice's own transforms, for jobs that Connect has none for.
package extra

import "github.com/sluice/sluice/core/transform"

const classPrefix = "sluice.transforms."

// Catalog returns the package's transforms.
func Catalog() transform.Catalog { return transform.Catalog{explodeDefinition, hashDefinition} }
