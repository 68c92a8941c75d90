package format

import (
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/record"
)

func TestLabelsAreRecognizedInAnyCase(t *testing.T) {
	for _, label := range []string{
		"Total", "Totals:", "Subtotal", "GrandTotal", "** Sum", "Gesamtsumme", "Zwischensumme", "Sous-total",
		"North\u00a0Total", "Nord Ergebnis", "Итого", "Север Итог", "A集計", "合计",
	} {
		for _, text := range []string{label, strings.ToLower(label), strings.ToUpper(label)} {
			if !isLabel(record.NewText(text)) {
				t.Errorf("%q is not a label", text)
			}
		}
	}
}

func TestFindLabelWordSkipsLongerWords(t *testing.T) {
	for text, expected := range map[string]int{"consumer,Summer,ipsum,totally": -1, "ipsum,sum": 6, "su": -1} {
		if index := FindLabelWord(text); index != expected {
			t.Errorf("%q gives the index %d, expected %d", text, index, expected)
		}
	}
}
