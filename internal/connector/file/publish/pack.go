package publish

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"

	"github.com/klauspost/compress/flate"

	"github.com/sluice/sluice/internal/connector"
)

// packer turns what a draft has gathered into what it stores. Each result lasts until the next call.
type packer struct {
	out      bytes.Buffer
	deflater *flate.Writer
}

const gzipHeader = "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"

// pack goes on with a gzip file. A gzip.Writer in each activity would make a member of each, and some readers stop after the first.
func (p *packer) pack(e *connector.Extent, text []byte, last bool) []byte {
	if p.out.Reset(); e.Size == 0 {
		p.out.WriteString(gzipHeader)
	}
	if p.deflater == nil {
		p.deflater, _ = flate.NewWriter(&p.out, flate.DefaultCompression) // only a bad level fails, and a Buffer never does
	}
	e.Sum, e.Unpacked = crc32.Update(e.Sum, crc32.IEEETable, text), e.Unpacked+int64(len(text))
	if _, _ = p.deflater.Write(text); !last {
		_ = p.deflater.Flush()
		return p.out.Bytes()
	}
	_ = p.deflater.Close()
	return binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(p.out.Bytes(), e.Sum), uint32(e.Unpacked))
}

const frameHeader = 8

// frame puts the size and the CRC-32 of a spool's rows before them.
func (p *packer) frame(rows []byte) []byte {
	p.out.Reset()
	p.out.Write(binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(p.out.AvailableBuffer(), uint32(len(rows))), crc32.ChecksumIEEE(rows)))
	p.out.Write(rows)
	return p.out.Bytes()
}
