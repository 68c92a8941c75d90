package formula

import "testing"

func TestAFormulaKnowsItsType(t *testing.T) {
	eachCase(`
		r.id * 2                  → bigint
		r.id / 2                  → decimal
		round(r.amount)           → bigint
		r.amount ?? 0             → decimal
		r.paid ? r.name : nil     → text
		r.paid ? r.name : 1       → any
		r.doc.n                   → any
		r.doc.on + "!"            → text
		map(rows, ({n: .name}))   → list of {n}
		first(rows).day           → date
		nil                       → nil`,
		func(source, want string) {
			if got := mustCompile(t, source).Type().String(); got != want {
				t.Errorf("%s is %s; want %s", source, got, want)
			}
		})
}

func TestEitherBranchReadsThroughTheUnifiedType(t *testing.T) {
	a, b := mustCompile(t, `{x: 1, y: "a"}`), mustCompile(t, `{y: "b", x: "two"}`)
	both, ok := Unify(a.Type(), b.Type())
	f, err := Compile("concat(v.x, v.y)", Scope{Variables: []Variable{{"v", 0, both}}})
	if !ok || err != nil {
		t.Fatal(ok, err)
	}
	for branch, want := range map[*Formula]string{a: "1a", b: "twob"} {
		v, _ := branch.Constant()
		if got, err := f.Eval([]Value{v}); err != nil || got.String() != want {
			t.Errorf("got %v, %v; want %s", got, err, want)
		}
	}
	for _, other := range []string{"{x: 1}", "{x: 1, z: 2}", "[1]", "1"} {
		if _, ok := Unify(a.Type(), mustCompile(t, other).Type()); ok {
			t.Errorf("unified with %s", other)
		}
	}
}
