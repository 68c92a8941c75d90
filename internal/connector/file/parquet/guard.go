package parquet

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// parquet-go allocates whatever a footer or a page's header claims, and running out of memory cannot be recovered from.
// These checks come before it does.
const (
	maxPage   = 256 << 20
	maxValues = 64 << 20
)

var (
	errEncrypted = errors.New("the file is encrypted: export it without encryption")
	errPageLimit = fmt.Errorf("a page unpacks to more than the limit of %d MB or %d values: write the file with smaller pages", maxPage>>20, maxValues)
)

func damaged(what string, args ...any) error {
	return fmt.Errorf("the file is damaged: "+what, args...)
}

// survive turns a panic into an error, since parquet-go's decoders trust what they are given.
func survive(err *error) {
	if cause := recover(); cause != nil {
		*err = damaged("it cannot be decoded (%v)", cause)
	}
}

func openFile(file *io.SectionReader, options ...pq.FileOption) (*pq.File, error) {
	head, tail := make([]byte, 4), make([]byte, 8)
	_, _ = file.ReadAt(head, 0) // what is too short to fill them fails below
	_, _ = file.ReadAt(tail, file.Size()-8)
	length := int64(binary.LittleEndian.Uint32(tail))
	switch {
	case string(head) == "PARE":
		return nil, errEncrypted
	case string(head) != "PAR1":
		return nil, errors.New("this is not a Parquet file: give it the extension of its format, or set format on the connection")
	case string(tail[4:]) != "PAR1" || length > file.Size()-12:
		return nil, errors.New("the file has no footer: it was cut short, or is still being written")
	}
	var footer struct {
		Encryption *struct{} `thrift:"8,optional"`
	}
	if err := decodeThrift(bufio.NewReader(nil), io.NewSectionReader(file, file.Size()-8-length, length), &footer); err != nil {
		return nil, damaged("footer: %.200s", err)
	}
	if footer.Encryption != nil {
		return nil, errEncrypted
	}
	opened, err := pq.OpenFile(file, file.Size(), append(options, pq.SkipPageIndex(true), pq.SkipBloomFilters(true))...)
	if err != nil {
		return nil, damaged("%w", err)
	}
	return opened, nil
}

// decodeThrift first skips over the structure, which allocates nothing and fails on anything shorter than it claims.
func decodeThrift(in *bufio.Reader, from *io.SectionReader, into any) error {
	for _, target := range []any{&struct{}{}, into} {
		_, _ = from.Seek(0, io.SeekStart)
		in.Reset(from)
		if err := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(in)).Decode(target); err != nil {
			return err
		}
	}
	return nil
}

// checkPages holds the headers of a chunk's pages against what the footer says of it.
func (t *table) checkPages(file io.ReaderAt, m *meta.ColumnMetaData, in *bufio.Reader) error {
	pages := io.NewSectionReader(file, cmp.Or(m.DictionaryPageOffset, m.DataPageOffset), m.TotalCompressedSize)
	unread := m.NumValues
	for at := int64(0); at < pages.Size(); {
		rest, h := io.NewSectionReader(pages, at, pages.Size()-at), new(meta.PageHeader)
		if err := decodeThrift(in, rest, h); err != nil {
			return damaged("a page's header: %w", err)
		}
		read, _ := rest.Seek(0, io.SeekCurrent)
		packed, unpacked := int64(h.CompressedPageSize), int64(h.UncompressedPageSize)
		entries := int64(max(h.DataPageHeader.V.NumValues, h.DataPageHeaderV2.V.NumValues))
		unread -= entries
		t.hasEmptyData = t.hasEmptyData || hasEmptyData(h)
		switch at += read - int64(in.Buffered()) + packed; {
		case packed < 0 || at > pages.Size() || unpacked < 0 || unpacked > m.TotalUncompressedSize || unread < 0:
			return damaged("a page is larger than the footer allows")
		case max(packed, unpacked) > maxPage || max(entries, int64(h.DictionaryPageHeader.V.NumValues)) > maxValues:
			return errPageLimit
		case m.Codec == meta.Lz4Raw:
			if err := checkLZ4(in, h); err != nil {
				return damaged("a page does not unpack: %w", err)
			}
		}
	}
	if unread > 0 {
		return damaged("%w", errCount)
	}
	return nil
}

// checkLZ4 tries a page out. parquet-go takes any error of LZ4's for a short buffer, and doubles that without end.
func checkLZ4(in io.Reader, h *meta.PageHeader) error {
	v2, page := h.DataPageHeaderV2.V, make([]byte, h.CompressedPageSize)
	_, err := io.ReadFull(in, page)
	if err == nil && (v2.IsCompressed.V || !v2.IsCompressed.Valid) {
		_, err = lz4.UncompressBlock(page[v2.RepetitionLevelsByteLength+v2.DefinitionLevelsByteLength:], make([]byte, h.UncompressedPageSize))
	}
	return err
}
