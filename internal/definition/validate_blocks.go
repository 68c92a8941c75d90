package definition

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

func (f *File) validateBlocks(at string, blocks []Block, in setting) error {
	for i, b := range blocks {
		at := fmt.Sprintf("%s/%d", at, i)
		if err := cmp.Or(f.validateBlockKeys(at, b), f.validateBlock(at, b, in)); err != nil {
			return err
		}
	}
	return nil
}

func (f *File) validateBlockKeys(at string, b Block) error {
	kind := b.Kind()
	for _, key := range givenKeys(b) {
		switch {
		case (key == "then" || key == "else") && b.If == "":
			return f.Errorf(at+"/"+key, "%s belongs to an if: line it up under the word if, with no dash", key)
		case key != kind && slices.Contains(blockKinds, key):
			return f.Errorf(at, "a Block is of one kind, and this has both %s and %s: start each with a dash", kind, key)
		}
	}
	switch {
	case kind == "":
		return f.Errorf(at, "a Block needs one of %s", strings.Join(blockKinds, ", "))
	case b.OnError != "" && b.OnError != Ignore:
		return f.Errorf(at+"/on_error", "on_error must be %s or %s, not %q", Ignore, failOnError, b.OnError)
	default:
		return nil
	}
}

func (f *File) validateBlock(block string, b Block, in setting) error {
	kind := b.Kind()
	at := block + "/" + kind
	switch write := cmp.Or(b.Create, b.Update, b.Upsert, b.Delete); {
	case b.Lookup != nil:
		return cmp.Or(f.validateKeys(at, kind, *b.Lookup), f.validateRead(at, b.Lookup.From, b.Lookup.As, b.Lookup.OrderBy))
	case b.Fetch != nil:
		return cmp.Or(f.validateKeys(at, kind, *b.Fetch), f.validateRead(at, b.Fetch.From, b.Fetch.As, b.Fetch.OrderBy),
			f.validateBlocks(at+"/blocks", b.Fetch.Blocks, in.looping()))
	case write != nil:
		return f.validateWrite(at, kind, *write)
	case b.Execute != nil:
		return f.validateExecute(at, *b.Execute)
	case b.If != "" && len(b.nested()) == 0:
		return f.Errorf(at, "if needs then or else")
	case b.If != "":
		return cmp.Or(f.validateBlocks(block+"/then", b.Then, in), f.validateBlocks(block+"/else", b.Else, in))
	case b.ForEach != nil:
		return cmp.Or(f.validateKeys(at, kind, *b.ForEach), f.validateName(at+"/as", b.ForEach.As),
			f.validateBlocks(at+"/blocks", b.ForEach.Blocks, in.looping()))
	case b.Break && !in.inLoop:
		return f.Errorf(at, "break must be inside a for_each, or a fetch with blocks: to leave the Map, write exit")
	case b.Exit != nil && b.Exit.Error == "" && f.lines[at+"/error"] > 0:
		return f.Errorf(at+"/error", "error is empty: give it a message, or leave it out to go on to the next Map")
	case b.Reply != nil:
		return f.validateReply(at, *b.Reply, in)
	case b.Wait != nil && in.service == "request":
		return f.Errorf(at, "a request cannot wait, since its caller does: write message in place of request")
	case b.Wait != nil && (b.Wait.For > 0 || f.lines[at+"/for"] > 0) == (b.Wait.Until != ""):
		return f.Errorf(at, "wait needs either a duration or until")
	}
	for _, let := range b.Let {
		if err := f.validateName(at+"/"+let.Name, let.Name); err != nil {
			return err
		}
	}
	return nil
}

func (f *File) validateRead(at string, from Ref, as string, orderBy []Order) error {
	if slices.ContainsFunc(orderBy, func(o Order) bool { return o.Column == "" }) {
		return f.Errorf(at+"/order_by", "each item of order_by needs a column, as in created desc")
	}
	return cmp.Or(f.validateRef(at+"/from", from), f.validateName(at+"/as", as))
}

func (f *File) validateWrite(at, kind string, w Write) error {
	into := at + "/into"
	if f.lines[at+"/from"] > 0 {
		into = at + "/from"
	}
	err := cmp.Or(f.validateKeys(at, kind, w), f.validateRef(into, w.Into), f.validateName(at+"/as", w.As))
	if err != nil || kind != "upsert" {
		return err
	}
	// A new row takes its columns from all three, so one in two of them would have two values.
	givenIn := map[string]string{}
	for _, part := range []struct {
		key     string
		columns Assignments
	}{{"match", w.Match}, {"set", w.Set}, {"set_on_create", w.SetOnCreate}} {
		for _, column := range part.columns {
			if first, ok := givenIn[column.Name]; ok {
				return f.Errorf(at+"/"+part.key+"/"+column.Name, "%s is in both %s and %s: a new row takes it from %[2]s already", column.Name, first, part.key)
			}
			givenIn[column.Name] = part.key
		}
	}
	return nil
}

func (f *File) validateExecute(at string, e Execute) error {
	var err error
	switch {
	case e.IsCall():
		err = f.validateCall(at, e)
	case e.SQL == "":
		err = f.Errorf(at+"/sql", "execute needs sql, or method and path")
	case isTransactionStatement(e.SQL):
		err = f.Errorf(at+"/sql", "execute cannot run a transaction statement: Sluice begins and ends the transactions itself")
	}
	return cmp.Or(err, f.validateKeys(at, "execute", e), f.validateConnection(at+"/connection", e.Connection), f.validateName(at+"/as", e.As))
}
