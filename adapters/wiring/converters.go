package wiring

import (
	"github.com/sluice/sluice/core/codec"
	"github.com/sluice/sluice/core/codec/jsoncodec"
	"github.com/sluice/sluice/core/codec/plain"
)

// Converters returns the converter classes. Dry ones register schemas only in memory.
func (s *Setup) Converters(dry bool) codec.Catalog {
	return append(codec.Catalog{plain.StringConverter, plain.ByteArrayConverter, jsoncodec.Converter, s.avroConverter(dry)}, plain.NumberConverters()...)
}
