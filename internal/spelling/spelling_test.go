package spelling

import (
	"slices"
	"strings"
	"testing"
)

var tables = []string{"customers", "Orders", "order_lines"}

func TestASlipGetsAHintAndAnotherWordDoesNot(t *testing.T) {
	for name, want := range map[string]string{
		"ORDERS": ` (did you mean "Orders"?)`, "custmoers": ` (did you mean "customers"?)`, "orderlines": ` (did you mean "order_lines"?)`,
		"invoices": "", strings.Repeat("x", 1<<20): "",
	} {
		if got := Hint(name, tables); got != want {
			t.Errorf("%.20s gives %q, want %q", name, got, want)
		}
	}
}

func TestSuggestListsTheChoicesUnlessOneIsNear(t *testing.T) {
	for name, expected := range map[string]string{
		"itno": ` (did you mean "into"?)`, "typ": ` (did you mean "type"?)`,
		"mask": " (expected one of: into, type)", "to": " (expected one of: into, type)",
	} {
		if actual := Suggest(name, []string{"into", "type"}); actual != expected {
			t.Errorf("%s gives %q, expected %q", name, actual, expected)
		}
	}
	if actual := Suggest("lines", nil) + Hint("lines", nil); actual != "" {
		t.Errorf("no choices gave %q", actual)
	}
	if actual := Suggest("mask", slices.Repeat(tables, 20)); !strings.HasSuffix(actual, "customers and 20 more)") {
		t.Errorf("60 choices gave %q", actual)
	}
}
