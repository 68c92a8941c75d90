package xlsx

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/zip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/sluice/sluice/internal/connector/file/format"
)

// maxPart limits the parts that are held in memory: all but the sheets and their texts.
const maxPart = 64 << 20

func damaged(what string, args ...any) error {
	return fmt.Errorf("the workbook is damaged: "+what, args...)
}

// archive holds a workbook's parts by their paths, in lower case.
type archive map[string]*zip.File

func openArchive(file *io.SectionReader) (archive, error) {
	in, err := zip.NewReader(file, file.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // no part is unpacked under its name
		return nil, whyNoArchive(file, err)
	}
	parts, unpacked := archive{}, int64(0)
	for _, part := range in.File {
		parts[partKey(part.Name)] = part
		unpacked += int64(min(part.UncompressedSize64, 1<<50)) // reading past the stated size is an error
		if err := format.CheckUnpacked(file.Size(), unpacked); err != nil {
			return nil, err
		}
	}
	switch {
	case parts["content.xml"] != nil:
		return nil, errors.New("this is an OpenDocument file: save it as .xlsx")
	case parts["xl/workbook.bin"] != nil:
		return nil, errors.New("this is a binary workbook (.xlsb): save it as .xlsx")
	}
	return parts, nil
}

func partKey(name string) string {
	return strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "/"))
}

func whyNoArchive(file io.ReaderAt, err error) error {
	head := make([]byte, 512)
	n, _ := file.ReadAt(head, 0)
	switch head = head[:n]; {
	case bytes.HasPrefix(head, []byte("PK")):
		return fmt.Errorf("the workbook was cut short, or is still being written: %w", err)
	case bytes.HasPrefix(head, []byte("\xd0\xcf\x11\xe0")): // the container of both
		return errors.New("the workbook has a password, or is in the old .xls format: save it as .xlsx, without a password")
	case bytes.HasPrefix(bytes.TrimLeft(head, "\ufeff \r\n"), []byte("<")):
		return errors.New("this is HTML or XML, and not a workbook: open it in a spreadsheet and save it as .xlsx")
	default:
		return errors.New("this is not a workbook: if it is CSV, rename it or set format to csv on the connection")
	}
}

// open returns a part as UTF-8. It holds nothing that needs closing.
func (a archive) open(name string) (io.Reader, error) {
	part := a[partKey(name)]
	if part == nil {
		return nil, damaged("it lacks its part %s", name)
	}
	in, err := part.Open()
	if err != nil {
		return nil, damaged("%s: %w", name, err)
	}
	return transform.NewReader(in, unicode.BOMOverride(transform.Nop)), nil
}

// newDecoder takes a part that open has made UTF-8, whatever it declares.
func newDecoder(part io.Reader) *xml.Decoder {
	decoder := xml.NewDecoder(part)
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	return decoder
}

// decodePart reads a small part into a T. No name gives the zero T.
func decodePart[T any](a archive, name string) (into T, err error) {
	if name == "" {
		return into, nil
	}
	in, err := a.open(name)
	if err != nil {
		return into, err
	}
	if a[partKey(name)].UncompressedSize64 > maxPart {
		return into, fmt.Errorf("its part %s unpacks to more than the limit of %d MB", name, maxPart>>20)
	}
	if err = newDecoder(in).Decode(&into); err == nil {
		_, err = io.Copy(io.Discard, in) // the checksum is at the end
	}
	if err != nil {
		return into, damaged("%s: %w", name, err)
	}
	return into, nil
}

// link leads from one part to another.
type link struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:",attr"`
	Target string `xml:",attr"`
}

type links []link

// links returns those of a part, or with "" of the whole, with their Targets as paths in the archive.
func (a archive) links(from string) (links, error) {
	folder, name := path.Split(from)
	part, err := decodePart[struct{ Relationship links }](a, folder+"_rels/"+name+".rels")
	for i, l := range part.Relationship {
		if !strings.HasPrefix(l.Target, "/") {
			part.Relationship[i].Target = path.Join(folder, l.Target)
		}
	}
	return part.Relationship, err
}

// to returns the first part of a kind that the archive has, or "". Strict workbooks begin a kind's name differently.
func (a archive) to(all links, kind string) string {
	for _, l := range all {
		if path.Base(l.Type) == kind && a[partKey(l.Target)] != nil {
			return l.Target
		}
	}
	return ""
}
