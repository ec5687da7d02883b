package kafka

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"sync"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// encoder writes the record batches of one transactional request.
type encoder struct {
	compressor kgo.Compressor // nil for none
	packed     bytes.Buffer
	batches    []byte
}

var encoders = sync.Pool{New: func() any { return new(encoder) }}

func (c *Cluster) newEncoder() *encoder {
	e := encoders.Get().(*encoder)
	e.compressor, e.batches = c.compressor(), e.batches[:0]
	return e
}

func (e *encoder) encode(records []*outgoing, producer int64, epoch int16, sequence int32) []byte {
	const transactional = 0x10
	batch := kmsg.RecordBatch{
		PartitionLeaderEpoch: -1, Magic: 2, Attributes: transactional,
		ProducerID: producer, ProducerEpoch: epoch, FirstSequence: sequence,
		NumRecords: int32(len(records)), LastOffsetDelta: int32(len(records) - 1),
		FirstTimestamp: records[0].record.Timestamp.UnixMilli(),
	}
	// The records are written after room for the header, which needs their checksum.
	start := len(e.batches)
	e.batches = append(e.batches, make([]byte, batchOverhead)...)
	for i, o := range records {
		timestamp := o.record.Timestamp.UnixMilli()
		batch.MaxTimestamp = max(batch.MaxTimestamp, timestamp)
		e.batches = appendRecord(e.batches, &o.record, int32(i), timestamp-batch.FirstTimestamp)
	}
	if plain := e.batches[start+batchOverhead:]; e.compressor != nil {
		e.packed.Reset()
		if packed, codec := e.compressor.Compress(&e.packed, plain); packed != nil && len(packed) < len(plain) {
			e.batches = append(e.batches[:start+batchOverhead], packed...)
			batch.Attributes |= int16(codec)
		}
	}

	// The length counts from its own end, and so does the checksum.
	const lengthEnd, checksumEnd = 12, 21
	encoded := e.batches[start:]
	batch.Length = int32(len(encoded) - lengthEnd)
	batch.AppendTo(encoded[:0])
	checksum := crc32.Checksum(encoded[checksumEnd:], crc32.MakeTable(crc32.Castagnoli))
	binary.BigEndian.PutUint32(encoded[checksumEnd-crc32.Size:], checksum)
	return encoded
}

func appendRecord(dst []byte, r *kgo.Record, offsetDelta int32, timestampDelta int64) []byte {
	const noAttributes = 0
	size := 1 + kbin.VarlongLen(timestampDelta) + kbin.VarintLen(offsetDelta) +
		withLength(len(r.Key)) + withLength(len(r.Value)) + kbin.VarintLen(int32(len(r.Headers)))
	for i := range r.Headers {
		size += withLength(len(r.Headers[i].Key)) + withLength(len(r.Headers[i].Value))
	}
	dst = append(kbin.AppendVarint(dst, int32(size)), noAttributes)
	dst = kbin.AppendVarint(kbin.AppendVarlong(dst, timestampDelta), offsetDelta)
	dst = kbin.AppendVarintBytes(kbin.AppendVarintBytes(dst, r.Key), r.Value)
	dst = kbin.AppendVarint(dst, int32(len(r.Headers)))
	for i := range r.Headers {
		dst = kbin.AppendVarintBytes(kbin.AppendVarintString(dst, r.Headers[i].Key), r.Headers[i].Value)
	}
	return dst
}

// withLength returns the size of n bytes and their length. That of a null, -1, takes as much as 0.
func withLength(n int) int { return kbin.VarintLen(int32(n)) + n }
