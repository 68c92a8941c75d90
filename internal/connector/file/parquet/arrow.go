package parquet

import (
	"encoding/base64"
	"encoding/binary"

	pq "github.com/parquet-go/parquet-go"
)

// arrowSchemaKey names the metadata in which Arrow's writers keep the types that Parquet lacks. Its value is the
// base64 of an IPC message, which is a FlatBuffer (format/Message.fbs and format/Schema.fbs in Apache Arrow).
const arrowSchemaKey = "ARROW:schema"

// The indexes of fields in Arrow's tables, and the number of Duration in its union Type.
const (
	messageHeaderIndex = 2
	schemaFieldsIndex  = 1
	fieldTypeTagIndex  = 2
	fieldTypeIndex     = 3
	fieldChildrenIndex = 5
	durationUnitIndex  = 0
	durationTypeTag    = 18
)

// readArrowDurations returns, by leaf index, the scale of each duration. It returns none unless the file has an Arrow
// schema with leafCount leaves.
func readArrowDurations(file *pq.File, leafCount int) map[int]int {
	encoded, _ := file.Lookup(arrowSchemaKey)
	message, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return nil
	}
	buffer, root := flatBuffer(message), 4 // a message starts with its length
	if buffer.readUint32(0) == 0xffffffff {
		root += 4 // and since Arrow 0.15, with this marker before that
	}
	scales, leafIndex := map[int]int{}, 0
	var visitFields func(vector, depth int)
	visitFields = func(vector, depth int) {
		for i := 0; i < int(buffer.readUint32(vector)) && leafIndex <= leafCount; i++ {
			field := buffer.followOffset(vector + 4 + 4*i)
			children := buffer.followOffset(buffer.findField(field, fieldChildrenIndex))
			if buffer.readUint32(children) > 0 && depth < maxDepth {
				visitFields(children, depth+1)
				continue
			}
			if byte(buffer.readUint16(buffer.findField(field, fieldTypeTagIndex))) == durationTypeTag {
				duration := buffer.followOffset(buffer.findField(field, fieldTypeIndex))
				scales[leafIndex] = readDurationScale(buffer, duration)
			}
			leafIndex++
		}
	}
	schema := buffer.followOffset(buffer.findField(buffer.followOffset(root), messageHeaderIndex))
	visitFields(buffer.followOffset(buffer.findField(schema, schemaFieldsIndex)), 0)
	if leafIndex != leafCount {
		return nil
	}
	return scales
}

// readDurationScale reads a TimeUnit, which counts from seconds to nanoseconds and defaults to milliseconds.
func readDurationScale(buffer flatBuffer, duration int) int {
	unit := 1
	if position := buffer.findField(duration, durationUnitIndex); position != noPosition {
		unit = min(int(buffer.readUint16(position)), 3)
	}
	return 3 * unit
}

// flatBuffer reads by byte position. Anything out of bounds, noPosition included, reads as zero or as absent.
type flatBuffer []byte

const noPosition = -1

func (b flatBuffer) readUint16(position int) uint16 {
	if position < 0 || position+2 > len(b) {
		return 0
	}
	return binary.LittleEndian.Uint16(b[position:])
}

func (b flatBuffer) readUint32(position int) uint32 {
	if position < 0 || position+4 > len(b) {
		return 0
	}
	return binary.LittleEndian.Uint32(b[position:])
}

// followOffset returns the position of the table or vector that the offset at a position points to.
func (b flatBuffer) followOffset(position int) int {
	if offset := b.readUint32(position); offset != 0 {
		return position + int(offset)
	}
	return noPosition
}

// findField returns the position of a table's field, by way of its vtable.
func (b flatBuffer) findField(table, index int) int {
	vtable, slot := table-int(int32(b.readUint32(table))), 4+2*index
	if offset := b.readUint16(vtable + slot); slot < int(b.readUint16(vtable)) && offset != 0 {
		return table + int(offset)
	}
	return noPosition
}
