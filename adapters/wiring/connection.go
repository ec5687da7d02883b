package wiring

import (
	"context"

	"github.com/sluice/sluice/core/config"
)

func (s *Setup) readConnection(ctx context.Context, location string) (config.Source, error) {
	source, err := s.readSource(ctx, location)
	source.Connection = true
	return source, err
}
