package parquet

import (
	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	meta "github.com/parquet-go/parquet-go/format"
)

// hasEmptyData reports whether a page is a v2 page of NULLs with no byte after its levels. Some writers mark that as
// compressed, although no bytes are not a valid stream of Snappy or gzip.
func hasEmptyData(header *meta.PageHeader) bool {
	v2 := header.DataPageHeaderV2.V
	return header.DataPageHeaderV2.Valid &&
		header.CompressedPageSize == v2.RepetitionLevelsByteLength+v2.DefinitionLevelsByteLength
}

// emptyDataCodec decodes no bytes as no bytes.
type emptyDataCodec struct{ compress.Codec }

func (c emptyDataCodec) Decode(dst, src []byte) ([]byte, error) {
	if len(src) == 0 {
		return dst[:0], nil
	}
	return c.Codec.Decode(dst, src)
}

// allowEmptyData is only for files that need it, since parquet-go bounds the output of none but its own codecs.
func allowEmptyData() pq.FileOption {
	wrapped := make([]compress.Codec, len(codecs))
	for i, codec := range codecs {
		wrapped[i] = emptyDataCodec{pq.LookupCompressionCodec(codec)}
	}
	return pq.FileCompressionCodecs(wrapped...)
}
